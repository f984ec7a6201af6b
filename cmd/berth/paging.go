package main

import (
	"math"
	"os"
	"slices"

	"github.com/berth/berth/client"
)

// screenful is the default length of a list that a person reads, or that has no natural end.
const screenful = 100

type limitFlag struct {
	Limit *uint `placeholder:"N" help:"List at most this many; 0 is all. Default: 100 on a terminal and for past records, otherwise all."`
}

const unlimited = math.MaxInt

func (f limitFlag) limit(endless bool) int {
	switch {
	case f.Limit == nil && (endless || isTerminal(os.Stdout)):
		return screenful
	case f.Limit != nil && *f.Limit > 0:
		return int(min(*f.Limit, unlimited))
	}
	return unlimited
}

// collect reads pages up to the limit. The cursor is empty if that was all.
func collect[T any](f limitFlag, endless bool, read func(client.Page) (items []T, next string, err error)) (all []T, cursor string, err error) {
	limit := f.limit(endless)
	var pages [][]T
	for count, more := 0, true; more && count < limit; more = cursor != "" {
		var items []T
		if items, cursor, err = read(client.Page{Limit: min(limit-count, client.MaxPage), Cursor: cursor}); err != nil {
			return nil, "", err
		}
		pages, count = append(pages, items), count+len(items)
	}
	return slices.Concat(pages...), cursor, nil
}

// noteMore follows a list that was cut short.
func noteMore(cursor string) {
	if cursor != "" {
		note("There are more: --limit 0 lists them all.")
	}
}
