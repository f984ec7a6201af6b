package loop

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/store"
	"github.com/berth/berth/store/pgtest"
)

func TestTheFilterOfKeysMissesNone(t *testing.T) {
	t.Parallel()
	in := leader(t, pgtest.URL(t), Options{})
	in.do(once(submit(1, 1), "ann", "stored", "body"))

	k := newKeys(nil)
	take := func(key string) (r *request, unused bool) {
		r = &request{done: make(chan struct{})}
		_, unused = k.claim(store.ReceiptKey("ann", key), r)
		return r, unused
	}
	unused := func(key string) bool {
		r, unused := take(key)
		r.finish()
		return unused
	}
	require.False(t, unused("early"), "nothing is known before the receipts have been read")
	k.refilter(t.Context(), func(context.Context, func(uint32)) error { return errors.New("the database is away") })
	require.False(t, unused("after a failure"))

	underWay, _ := take("under way")
	k.refilter(t.Context(), func(ctx context.Context, visit func(uint32)) error {
		underWay.finish()
		unused("meanwhile")
		return in.store.EachReceiptKey(ctx, visit)
	})
	for _, key := range []string{"stored", "under way", "meanwhile"} {
		require.False(t, unused(key), key)
	}
	require.True(t, unused("new"))
	require.False(t, unused("new"))
}
