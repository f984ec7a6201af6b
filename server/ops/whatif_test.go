package ops

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLongWhatIfSharesItsLaneAndEndsWithItsCaller(t *testing.T) {
	l := &lane{cores: make(chan struct{}, 1), accounts: map[string]*account{}}
	ctx, leave := context.WithCancel(t.Context())
	begun, endless := make(chan struct{}), make(chan error)
	go func() {
		endless <- l.share(ctx, func(checkpoint func()) {
			for close(begun); ; {
				checkpoint()
			}
		})
	}()
	<-begun
	served := false
	assert.NoError(t, l.share(t.Context(), func(func()) { served = true }))
	assert.True(t, served)
	leave()
	assert.ErrorIs(t, <-endless, context.Canceled)
	assert.Empty(t, l.cores)
}

func TestOneAccountsWhatIfsDoNotKeepAnothersOut(t *testing.T) {
	l := &lane{cores: make(chan struct{}, 1), accounts: map[string]*account{}}
	leaveAnn, err := l.enter(t.Context(), "ann")
	assert.NoError(t, err)
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = l.enter(gone, "ann")
	assert.ErrorIs(t, err, context.Canceled)
	leaveBob, err := l.enter(t.Context(), "bob")
	assert.NoError(t, err)
	leaveAnn()
	leaveBob()
	assert.Empty(t, l.accounts)
}
