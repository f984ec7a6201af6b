package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
)

func TestSigningInLastsAsLongAsTheToken(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	admin := c.signedIn(t, c.AdminToken)
	admin.open("/admin/tokens")
	admin.write("#field-holder", "ann")
	admin.click("#new-token button")
	admin.sees("#secret", "berth_")
	token := admin.text("#secret")

	b := newBrowser(t, c.URL)
	b.open("/machines?name=node")
	b.write("#token", "berth_wrong")
	b.click("#signin button")
	b.sees("#refusal", "token")
	b.write("#token", " "+token+" ")
	b.click("#signin button")
	b.sees("#machines", "node1")
	b.sees(".account", "ann")
	b.until(`location.search === "?name=node" && !document.cookie.includes("session")`)

	admin.click("#tokens tbody tr button")
	admin.click("#tokens :popover-open .primary")
	b.sees("#outage", "You are signed out")
	b.open("/")
	b.sees("h1", "Sign in")

	admin.click(`form[action="/signout"] button`)
	admin.sees("h1", "Sign in")
}

func TestTheCookie(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	signIn := func(next string, headers ...string) (*http.Cookie, string) {
		r := c.ask("", "/signin", fields("token", c.AdminToken, "next", next), headers...).expect(t, http.StatusSeeOther)
		cookie, err := http.ParseSetCookie(r.header.Get("Set-Cookie"))
		must(t, err)
		return cookie, r.header.Get("Location")
	}
	cookie, _ := signIn("/")
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode || cookie.Secure || cookie.Value == c.AdminToken {
		t.Errorf("the cookie is %s", cookie)
	}
	if secure, _ := signIn("/", "X-Forwarded-Proto", "https"); !secure.Secure {
		t.Errorf("behind TLS the cookie is %s", secure)
	}
	for _, next := range []string{"//example.test", `/\example.test`, "/\t/example.test", "https://example.test", ""} {
		if _, to := signIn(next); to != "/" {
			t.Errorf("next=%q leads to %q", next, to)
		}
	}

	pair := cookie.Name + "=" + cookie.Value
	c.ask("", "/", nil, "Cookie", pair).expect(t, http.StatusOK)
	c.ask("", "/api/v1/jobs", nil, "Cookie", pair).expect(t, http.StatusUnauthorized)
	c.ask("", "/signout", fields(), "Cookie", pair).expect(t, http.StatusSeeOther)
	c.ask("", "/", nil, "Cookie", pair).expect(t, http.StatusSeeOther)
	c.ask("", "/signin", fields("token", c.Token("node1", client.RoleAgent))).expect(t, http.StatusForbidden, "may not use the dashboard")
	c.ask("", "/signin", fields("token", strings.Repeat("x", 1<<20))).expect(t, http.StatusRequestEntityTooLarge)
}

func TestALinkSignsInOnce(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	link, err := c.Admin.SignInLink(t.Context())
	must(t, err)
	if to := c.ask("", link.Path+"&next=/shares", nil).expect(t, http.StatusSeeOther).header.Get("Location"); to != "/shares" {
		t.Errorf("it leads to %q", to)
	}
	c.ask("", link.Path, nil).expect(t, http.StatusUnauthorized, "has been used")
}

// Another port of the same host is the hard case: browsers send it the cookie, SameSite or not.
func TestAFormOnAnotherSiteIsRefused(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	job := c.submit(`{}`)
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `<!doctype html><form method="post" action="%s%s/cancel"><button>Go</button></form>`, c.URL, job)
	}))
	defer other.Close()
	b := c.signedIn(t, c.AdminToken)
	b.base = other.URL
	b.open("/")
	b.click("button")
	b.sees("#problem", "sent from another site")
	if state := c.job(1).State; state != nodepool.Running {
		t.Errorf("the job is %s", state)
	}
}

func TestThePolicyStopsInlineScriptsAndStyles(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	b := c.signedIn(t, c.AdminToken)
	b.run(`window.blocked = []; document.addEventListener("securitypolicyviolation", e => blocked.push(e.effectiveDirective));
		const s = document.createElement("script"); s.textContent = "window.ran = true"; document.body.append(s);
		document.body.setAttribute("style", "display: none")`)
	b.until(`blocked.join() === "script-src-elem,style-src-attr" && !window.ran && document.body.checkVisibility()`)
	if faults := b.takeFaults(); !slices.ContainsFunc(faults, func(f string) bool { return strings.Contains(f, "Content Security Policy") }) {
		t.Errorf("other tests would not notice a blocked style: %q", faults)
	}
}

func TestPagesWorkThroughAStandby(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	standby := cluster{c.Standby(), t}
	b := standby.signedIn(t, c.AdminToken)
	job := c.submit(`{"name": "too-big", "resources": {"memory": "96GiB"}}`)
	b.click("#job-1 a")
	b.click("#remedies li button")
	b.sees("h1 .badge", "running")
	b.until(`location.origin === %s`, standby.URL)

	// Away from loopback and TLS, a browser tells where a form came from only by Origin.
	standby.ask(c.AdminToken, job+"/cancel", url.Values{}, "Origin", c.URL).expect(t, http.StatusForbidden)
	standby.ask(c.AdminToken, job+"/cancel", url.Values{}, "Origin", standby.URL).expect(t, http.StatusSeeOther)
}
