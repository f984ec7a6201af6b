package web_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"

	"github.com/berth/berth/client"
)

// back goes back, and waits until the page that it leaves has gone.
func (b *browser) back(to string) {
	b.t.Helper()
	b.run(`history.back()`)
	b.until(`location.pathname + location.search === %s`, to)
}

// liveIn puts the reader in a time zone, from the next page on.
func (b *browser) liveIn(zone string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: zone})
	must(b.t, err)
	b.open("/")
}

func TestTheSubmitFormKeepsItsCommandAndStaysCurrent(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	b := c.signedIn(t, c.Token("ann", client.RoleUser))
	b.open("/submit")
	b.write("#field-memory", "8G")
	b.sees("#starts", "node1")
	b.sees("#plain", "no command")
	c.submit(`{"resources": {"memory": "64GiB"}}`)
	b.sees("#verdict", "Hosts busy")

	b.follow("details:has(#field-command) summary")
	b.write("#field-workdir", "/home/ann/secret")
	b.write("#field-command", "train --fast")
	b.lacks("#plain")
	b.until(`location.search === "?memory=8G"`)
	b.click("#submit .primary")
	b.sees("#request", "train --fast")

	b.back("/submit?memory=8G")
	b.holds("#field-command", "train --fast")
	b.lacks("#plain")
	b.click("#submit .primary")
	b.until(`location.pathname === "/jobs/3"`)
	assert.Equal(t, c.job(2).Request, c.job(3).Request)

	// Without the script, a browser ends each line with a carriage return.
	c.ask(c.AdminToken, "/submit", fields("command", "sh -c 'a\r\nb'\r\nc\r\n")).expect(t, http.StatusSeeOther)
	assert.Equal(t, []string{"sh", "-c", "a\nb", "c"}, c.job(4).Command)
}

func TestFiltersWorkUnderASelectionAndAfterBack(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.submit(`{"name": "big", "resources": {"memory": "96GiB"}}`)
	c.submit(`{"name": "held", "paused": true}`)
	b := c.signedIn(t, c.AdminToken)
	b.run(`location.hash = "jobs"; getSelection().selectAllChildren(document.querySelector("h1"))`)
	b.sees("#pulse", "Paused")
	b.choose("#by-code", "job_paused")
	b.lacks("#job-1")

	b.back("/")
	b.sees("#job-1", "big")
	b.holds("#by-code", "")
}

func TestANewTokenOutlastsTheSearch(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	b := c.signedIn(t, c.AdminToken)
	b.open("/admin/tokens")
	b.write("#field-holder", "ann")
	b.click("#new-token .primary")
	b.sees("#made", "token for ann")
	secret := b.text("#secret")
	b.write("#by-name", "nobody")
	b.sees("#tokens", "No token matches")
	b.sees("#secret", secret)

	b.click("#new-token .primary")
	b.sees("#about-holder .problem", "must name the user")
	b.holds("#by-name", "nobody")
	b.write("#by-name", "ANN")
	b.sees("#table", "ann")
	b.sees("#about-holder .problem", "must name the user")
}

func TestNotFoundGivesWayToTheThing(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	b := c.signedIn(t, c.AdminToken)
	b.open("/jobs/1")
	b.sees("h1", "Not found")
	c.submit(`{"name": "late"}`)
	b.sees("h1", "late")
	b.lacks("#problem")
}

func TestTimesAreInTheReadersZone(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	b := c.signedIn(t, c.AdminToken)
	b.liveIn("Asia/Tokyo")
	b.open(c.submit(`{"name": "2090-01-01T03:00:00Z", "not_before": "2090-01-01T03:00:00Z"}`))
	b.sees("#verdict", "before 1 Jan 2090, 12:00:00")
	b.sees("h1", "2090-01-01T03:00:00Z")
	b.until(`document.querySelector("#heading time").title.endsWith("GMT+9")`)

	_, err := c.Admin.Patch(t.Context(), 1, []byte(`{"not_before": "`+time.Now().Add(50*time.Hour-time.Minute).UTC().Format(time.RFC3339)+`"}`))
	must(t, err)
	b.sees("#verdict", "in 2d2h at the latest")
	b.sees("#verdict .sentence", "GMT+9")
}

// shoot saves the page as it stands, if screenshots are asked for.
func (b *browser) shoot(name string) {
	if *screenshots != "" {
		b.photograph(name)
	}
}
