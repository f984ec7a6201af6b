package groups

import (
	"context"
	"errors"
	"os/user"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheSystemIsAsked(t *testing.T) {
	own, err := user.Current()
	require.NoError(t, err)
	primary, err := user.LookupGroupId(own.Gid)
	require.NoError(t, err)
	groups, err := askSystem(t.Context(), own.Username)
	require.NoError(t, err)
	assert.Contains(t, groups, primary.Name)
	for _, name := range []string{"berth-has-no-such-user", own.Uid, "--help", "", "a\x00b"} {
		_, err := askSystem(t.Context(), name)
		assert.ErrorIs(t, err, ErrNoAccount, name)
	}
}

func TestNamesStayWhole(t *testing.T) {
	groups, err := parseIdentity("ann", "uid=7(ann) gid=9(domain users) groups=9(domain users),4242,10(lab (old)),11(x) context=a:b:s0-s0:c0.c1023\n")
	require.NoError(t, err)
	assert.Equal(t, []string{"domain users", "lab (old)", "x"}, groups)
	_, err = parseIdentity("ann", "")
	assert.ErrorContains(t, err, "id printed")
}

func TestASlowLookupHoldsUpOnlyThoseWhoNeedIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		asked := make(chan string, 10)
		d := New(func(ctx context.Context, user string) ([]string, error) {
			if asked <- user; user == "slow" {
				<-ctx.Done()
			}
			return []string{"lab"}, ctx.Err()
		})
		var waiting sync.WaitGroup
		for range 5 {
			waiting.Go(func() {
				_, err := d.Of(t.Context(), "slow")
				assert.EqualError(t, err, "the directory did not answer within 5s")
			})
		}
		synctest.Wait()
		start := time.Now()
		groups, err := d.Of(t.Context(), "ann")
		require.NoError(t, err)
		assert.Equal(t, []string{"lab"}, groups)
		assert.Zero(t, time.Since(start))
		waiting.Wait()
		assert.Len(t, asked, 2)
	})
}

func TestAnswersAgeAndFailuresAreNotKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var groups []string
		var failure error
		d := New(func(context.Context, string) ([]string, error) { return groups, failure })
		for i, step := range []struct {
			after         time.Duration
			groups        []string
			failure       error
			want          []string
			wantComplaint bool
		}{
			{failure: errors.New("down"), wantComplaint: true},
			{groups: []string{"a"}, want: []string{"a"}},
			{after: answerLife / 2, groups: []string{"b"}, want: []string{"a"}},
			{after: answerLife, groups: []string{"b"}, want: []string{"b"}},
			{after: answerLife, failure: ErrNoAccount, wantComplaint: true},
			{after: doubtLife, failure: ErrNoAccount},
			{after: answerLife, failure: ErrNoAccount},
		} {
			time.Sleep(step.after)
			groups, failure = step.groups, step.failure
			got, err := d.Of(t.Context(), "ann")
			assert.Equal(t, step.want, got, i)
			assert.Equal(t, step.wantComplaint, err != nil, i)
		}
	})
}
