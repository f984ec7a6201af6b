package web_test

import (
	"crypto/tls"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/security"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
)

// TestSigningInBehindAProxyThatEndsTLS sets the proxy up as docs/dashboard.md says, in front of a standby.
func TestSigningInBehindAProxyThatEndsTLS(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	behind, err := url.Parse(c.Standby().URL)
	must(t, err)
	proxy := httptest.NewUnstartedServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(behind)
		r.SetXForwarded()
		r.Out.Host = r.In.Host
	}})
	proxy.TLS = &tls.Config{MinVersion: tls.VersionTLS13}
	proxy.StartTLS()
	t.Cleanup(proxy.Close)

	job := c.submit(`{"user": "ann", "resources": {"cpu": 100}}`)
	b := newBrowser(t, proxy.URL)
	_, err = chromedp.Call(b.ctx, security.SetIgnoreCertificateErrors, security.SetIgnoreCertificateErrorsParams{Ignore: true})
	must(t, err)
	session := func() *network.Cookie {
		jar, err := chromedp.Call(b.ctx, network.GetCookies, network.GetCookiesParams{})
		must(t, err)
		for _, cookie := range jar.Cookies {
			if strings.HasPrefix(cookie.Name, "berth_session") {
				return cookie
			}
		}
		return nil
	}

	b.open(job)
	b.write("#token", c.Token("ann", client.RoleUser)+"\r")
	b.until(`location.href === %s`, proxy.URL+job)
	require.NotNil(t, session())
	assert.True(t, session().Secure && session().HTTPOnly)

	b.click("#ask-cancel")
	b.click("#cancel .primary")
	b.sees("h1", "cancelled")
	b.open("/jobs")
	c.submit(`{"name": "newer"}`)
	b.sees("#jobs", "newer")

	old := session()
	b.click(`[action="/signout"] button`)
	b.until(`location.href === %s`, proxy.URL+"/signin")
	assert.Nil(t, session())
	assert.Equal(t, http.StatusSeeOther, c.ask("", "/jobs", nil, "Cookie", "berth_session_"+strings.Split(c.URL, ":")[2]+"="+old.Value).status)

	link, err := c.Admin.SignInLink(t.Context())
	must(t, err)
	b.open(link.Path)
	b.until(`location.href === %s && document.querySelector("#pulse")`, proxy.URL+"/")
}

func TestASessionAndItsOpenPageOutlastATakeover(t *testing.T) {
	t.Parallel()
	leader := newCluster(t)
	standby := cluster{leader.Standby(), t}
	job := leader.submit(`{"user": "ann", "array": "0-9", "resources": {"cpu": 8}}`)
	b := standby.signedIn(t, leader.Token("ann", client.RoleUser))
	b.open(job)
	b.mark()
	b.sees("#tasks", "2 running8 waiting")
	b.click("#ask-cancel")
	b.write("#cancel-tasks", "7-9")

	leader.Stop()
	_, err := standby.Admin.ReleaseTasks(t.Context(), 1, "0")
	must(t, err)
	require.True(t, standby.Leading())
	b.sees("#tasks", "1 succeeded")
	b.sees("#pulse", "Live")
	b.stillLoaded()
	b.holds("#cancel-tasks", "7-9")
	b.click("#cancel .primary")
	b.sees("#tasks", "3 cancelled")
}
