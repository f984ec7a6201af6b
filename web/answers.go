package web

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/crc64"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/server/auth"
)

// A page is a template, shown inside the layout.
type page struct {
	Template, Title string
	Status          int  // 200 if unset
	Live            bool // the script keeps it current
	Data            any
}

// layout is what the template around every page is given.
type layout struct {
	page
	User, Theme, Flash string
	Role               client.Role
	Navigation         []destination
	Section            string // the path of the current destination
}

var etagTable = crc64.MakeTable(crc64.ECMA)

func (p page) send(s *site, v *visit) error {
	frame := layout{page: p}
	if v.caller.May(auth.Read) {
		frame.User, frame.Role = v.caller.Name, v.caller.Role
		frame.Navigation, frame.Section = navigation(v.caller, v.URL.Path)
	}
	if theme, err := v.Cookie("berth_theme"); err == nil && (theme.Value == "light" || theme.Value == "dark") {
		frame.Theme = theme.Value
	}
	if !v.refreshing() {
		frame.Flash = v.takeFlash()
	}
	var body bytes.Buffer
	if err := render(&body, frame); err != nil {
		return err
	}

	header := v.writer.Header()
	if v.refreshing() {
		now := time.Now()
		header.Set("Berth-Refresh-After", strconv.FormatInt(s.pacer.next(now, now.Sub(v.started)).Milliseconds(), 10))
		etag := fmt.Sprintf(`"%x"`, crc64.Checksum(body.Bytes(), etagTable))
		header.Set("ETag", etag)
		if p.Status == 0 && v.Header.Get("If-None-Match") == etag {
			v.writer.WriteHeader(http.StatusNotModified)
			return nil
		}
	}
	return file{"text/html; charset=utf-8", body.Bytes(), p.Status}.send(s, v)
}

// A file is bytes of a stated type.
type file struct {
	kind    string
	content []byte
	status  int // 200 if unset
}

func (f file) send(_ *site, v *visit) error {
	v.writer.Header().Set("Content-Type", f.kind)
	v.writer.Header().Set("Content-Length", strconv.Itoa(len(f.content)))
	v.writer.WriteHeader(cmp.Or(f.status, http.StatusOK))
	_, _ = v.writer.Write(f.content) // nobody is left to tell
	return nil
}

// A redirect leads to another page, which shows the flash once.
type redirect struct {
	to, flash string
}

const flashCookie = "flash"

func (r redirect) send(_ *site, v *visit) error {
	if r.flash != "" {
		v.setCookie(flashCookie, url.QueryEscape(prose.Clip(r.flash, 300)), time.Minute)
	}
	v.writer.Header().Set("Location", r.to)
	v.writer.WriteHeader(http.StatusSeeOther)
	return nil
}

func (v *visit) takeFlash() string {
	flash, _ := url.QueryUnescape(v.cookie(flashCookie))
	if flash != "" {
		v.clearCookie(flashCookie)
	}
	return flash
}
