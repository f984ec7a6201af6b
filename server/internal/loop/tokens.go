package loop

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/berth/berth/store"
)

// Tokens is a set of credentials.
type Tokens struct {
	byHash map[store.Hash]*store.Token
	byID   map[string]*store.Token
}

func newTokens(list []store.Token) Tokens {
	t := Tokens{map[store.Hash]*store.Token{}, map[string]*store.Token{}}
	for i := range list {
		t.add(&list[i])
	}
	return t
}

func (t Tokens) add(token *store.Token) { t.byHash[token.Hash], t.byID[token.ID] = token, token }

func (t Tokens) clone() Tokens { return Tokens{maps.Clone(t.byHash), maps.Clone(t.byID)} }

// ByHash finds the token whose secret has this hash.
func (t Tokens) ByHash(hash store.Hash) (store.Token, bool) { return found(t.byHash[hash]) }

// ByID finds a token by its id.
func (t Tokens) ByID(id string) (store.Token, bool) { return found(t.byID[id]) }

func found(token *store.Token) (store.Token, bool) {
	if token == nil {
		return store.Token{}, false
	}
	return *token, true
}

// Each yields every token, in no order.
func (t Tokens) Each() iter.Seq[store.Token] {
	return func(yield func(store.Token) bool) {
		for _, token := range t.byID {
			if !yield(*token) {
				return
			}
		}
	}
}

// All returns every token, oldest first.
func (t Tokens) All() []store.Token {
	return slices.SortedFunc(t.Each(), func(a, b store.Token) int {
		return cmp.Or(cmp.Compare(a.CreatedAt, b.CreatedAt), cmp.Compare(a.ID, b.ID))
	})
}
