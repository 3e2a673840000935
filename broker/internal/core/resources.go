package core

import (
	"iter"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/wire"
)

// firstOfEach yields the first item with each key, and whether the key comes again.
func firstOfEach[T any, K comparable](items []T, key func(T) K) iter.Seq2[T, bool] {
	return func(yield func(T, bool) bool) {
		counts := countByKey(items, key)
		for _, item := range items {
			k := key(item)
			n := counts[k]
			delete(counts, k)
			if n > 0 && !yield(item, n > 1) {
				return
			}
		}
	}
}

// countByKey counts the items with each key.
func countByKey[T any, K comparable](items []T, key func(T) K) map[K]int {
	counts := make(map[K]int, len(items))
	for _, item := range items {
		counts[key(item)]++
	}
	return counts
}

// withCode gives an error a Kafka code. Nil stays nil.
func withCode(kind *kerr.Error, err error) *wire.Error {
	if err == nil {
		return nil
	}
	return wire.Errorf(kind, "%v", err)
}

// withDenialMessage gives a refusal by the ACLs a message, for the replies in which Kafka has one.
func withDenialMessage(denied *wire.Error) *wire.Error {
	if denied == nil || denied.Message() != nil {
		return denied
	}
	return wire.Errorf(kerr.TypedErrorForCode(denied.Code()), "no ACL allows this")
}

// maxListed bounds the items in one reply, which a few bytes of request could otherwise make huge.
const maxListed = 1_000_000

func checkListed(listed int, what string) *wire.Error {
	if listed > maxListed {
		return wire.Errorf(kerr.InvalidRequest, "one reply lists about %d %s at most: ask for less at a time", maxListed, what)
	}
	return nil
}

// distinct returns the keys of items without repeats, in order of first appearance.
func distinct[T any, K comparable](items []T, key func(T) K) []K {
	var keys []K
	seen := map[K]bool{}
	for _, item := range items {
		if k := key(item); !seen[k] {
			seen[k], keys = true, append(keys, k)
		}
	}
	return keys
}
