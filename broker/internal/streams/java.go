package streams

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/kafsim/kafsim/broker/internal/sorting"
	"github.com/kafsim/kafsim/wire"
)

// Where Kafka's result depends on the order of a Java collection, kafsim takes the same order, so that equal ids get equal tasks.

const defaultBuckets = 16

// inHashOrder returns items as a HashMap of that initial capacity lists them, if they were added in the order given.
func inHashOrder[T any](items []T, capacity int, id func(T) string) []T {
	buckets := 1
	for buckets < capacity || len(items) > buckets*3/4 {
		buckets *= 2
	}
	bucket := func(item T) uint32 {
		hash := uint32(wire.StringHash(id(item)))
		return (hash ^ hash>>16) % uint32(buckets)
	}
	return sorting.SortedStable(slices.Values(items), func(a, b T) int { return cmp.Compare(bucket(a), bucket(b)) })
}

// queue is a binary heap. container/heap breaks ties as Java's PriorityQueue does.
type queue[T any] struct {
	items []T
	load  func(T) float64
}

func newQueue[T any](items []T, load func(T) float64) *queue[T] {
	q := &queue[T]{load: load}
	for _, item := range items {
		q.add(item)
	}
	return q
}

func (q *queue[T]) add(item T) { heap.Push(q, item) }
func (q *queue[T]) take() T    { return heap.Pop(q).(T) }

func (q *queue[T]) Len() int           { return len(q.items) }
func (q *queue[T]) Less(i, j int) bool { return q.load(q.items[i]) < q.load(q.items[j]) }
func (q *queue[T]) Swap(i, j int)      { q.items[i], q.items[j] = q.items[j], q.items[i] }
func (q *queue[T]) Push(item any)      { q.items = append(q.items, item.(T)) }

func (q *queue[T]) Pop() any {
	last := q.items[len(q.items)-1]
	q.items = q.items[:len(q.items)-1]
	return last
}
