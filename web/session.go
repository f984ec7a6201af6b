package web

import (
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server/ops"
)

const sessionCookie = "session"

// identify returns who the bearer token, or else the cookie, stands for.
func (s *site) identify(v *visit) (ops.Caller, error) {
	if scheme, token, _ := strings.Cut(v.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return s.ops.Authenticate(strings.TrimSpace(token))
	}
	if session := v.cookie(sessionCookie); session != "" {
		return s.ops.Session(v.Context(), session)
	}
	return ops.Caller{}, ops.Refuse(http.StatusUnauthorized, "sign in first")
}

// session lets a page that has nothing to refresh learn that the server is there and knows its visitor.
func (*site) session(*visit) (answer, error) {
	return file{kind: "text/plain", content: []byte("ok\n")}, nil
}

// askToSignIn leads a person to the sign-in page, and back afterwards. A program gets a 401.
func askToSignIn(v *visit, problem *client.Problem) answer {
	if v.posted() || v.refreshing() || v.Header.Get("Authorization") != "" {
		return signInForm(v.back(), problem)
	}
	if v.URL.RequestURI() == "/" {
		return redirect{to: "/signin"}
	}
	return redirect{to: "/signin?next=" + url.QueryEscape(v.URL.RequestURI())}
}

func signInForm(next string, refusal error) page {
	f := newForm(nil)
	p := page{Template: "signin", Title: "Sign in", Data: struct {
		Form *form
		Next string
	}{f, next}}
	if refusal != nil {
		problem := ops.ProblemOf(refusal)
		f.refuse("", problem.Detail)
		p.Status = problem.Status
	}
	return p
}

func (s *site) signInPage(v *visit) (answer, error) {
	next := localPath(v.query.Get("next"))
	// A link checker's HEAD must not use up the code.
	if !v.query.Has("code") || v.Method == http.MethodHead {
		return signInForm(next, nil), nil
	}
	session, err := s.ops.SignInWithCode(v.Context(), v.query.Get("code"))
	if err != nil {
		if _, unknown := s.identify(v); unknown == nil {
			return redirect{next, "That link no longer works, but you are still signed in."}, nil
		}
	}
	return v.begin(session, next, err)
}

func (s *site) signIn(v *visit) (answer, error) {
	f := v.typed()
	session, err := s.ops.SignIn(v.Context(), f.text("token"))
	return v.begin(session, localPath(f.Get("next")), err)
}

func (v *visit) begin(session, next string, refusal error) (answer, error) {
	if refusal == nil {
		v.setCookie(sessionCookie, session, ops.SessionLife)
		return redirect{to: next}, nil
	}
	if ops.ProblemOf(refusal).Status >= http.StatusInternalServerError {
		return nil, refusal
	}
	return signInForm(next, refusal), nil
}

func (s *site) signOut(v *visit) (answer, error) {
	if err := s.ops.SignOut(v.Context(), v.cookie(sessionCookie)); err != nil {
		return nil, err
	}
	v.clearCookie(sessionCookie)
	return redirect{"/signin", "You are signed out."}, nil
}

// localPath returns path if it stays on this site, and otherwise the home page. Browsers read a
// backslash as a slash, and skip tabs and newlines.
func localPath(path string) string {
	if !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") ||
		strings.ContainsFunc(path, func(c rune) bool { return c == '\\' || unicode.IsControl(c) }) {
		return "/"
	}
	return path
}

// cookieName includes the port, since browsers share cookies among all of a host's: a demo must not
// sign anyone out of the real server beside it.
func (v *visit) cookieName(name string) string {
	return strings.TrimSuffix("berth_"+name+"_"+(&url.URL{Host: v.Host}).Port(), "_")
}

func (v *visit) cookie(name string) string {
	cookie, err := v.Cookie(v.cookieName(name))
	if err != nil {
		return ""
	}
	return cookie.Value
}

// Lax, unlike Strict, lets a link from a chat or a mail open signed in; it still keeps the cookie off
// other sites' posts.
func (v *visit) setCookie(name, value string, life time.Duration) {
	http.SetCookie(v.writer, &http.Cookie{
		Name: v.cookieName(name), Value: value, Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: v.TLS != nil || v.Header.Get("X-Forwarded-Proto") == "https",
	})
}

func (v *visit) clearCookie(name string) { v.setCookie(name, "", -time.Second) }
