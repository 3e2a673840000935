package view

import (
	"cmp"
	"fmt"
	"strings"
)

const (
	defaultRows = 50
	maxRows     = 500
)

// ListQuery chooses a page of a list.
type ListQuery struct {
	// Words must each be in a row's name, in any case.
	Words  string `query:"q"`
	Offset int    `query:"offset"`
	Limit  int    `query:"limit"`
}

// Span says which rows of a list a page holds.
type Span struct {
	Total  int `json:"total"`
	Offset int `json:"offset"`
}

func (q ListQuery) matcher() func(name string) bool {
	words := strings.Fields(strings.ToLower(q.Words))
	return func(name string) bool {
		for _, word := range words {
			if !strings.Contains(strings.ToLower(name), word) {
				return false
			}
		}
		return true
	}
}

func checkLimit(limit int) (int, error) {
	if limit < 0 || limit > maxRows {
		return 0, fmt.Errorf("the limit is 1 to %d, not %d", maxRows, limit)
	}
	return cmp.Or(limit, defaultRows), nil
}

// pageOf returns the last page for an offset past the end, since a list may shrink under its reader.
func pageOf[T any](q ListQuery, all []T) ([]T, Span, error) {
	limit, err := checkLimit(q.Limit)
	if err != nil {
		return nil, Span{}, err
	}
	offset := max(q.Offset, 0)
	if offset >= len(all) {
		offset = max(len(all)-1, 0) / limit * limit
	}
	return append([]T{}, all[offset:min(offset+limit, len(all))]...), Span{len(all), offset}, nil
}

// first returns a list that is never nil, of at most n items.
func first[T any](n int, all []T) []T { return append([]T{}, all[:min(n, len(all))]...) }
