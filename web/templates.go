package web

import (
	"embed"
	"html/template"
	"io"
	"net/url"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

//go:embed templates
var templateFiles embed.FS

// templates holds each page's *template.Template, parsed when it is first shown.
var templates sync.Map

func render(w io.Writer, frame layout) error {
	t, known := templates.Load(frame.Template)
	if !known {
		parsed, err := template.New("").Funcs(functions).ParseFS(templateFiles, "templates/shared/*.html", "templates/"+frame.Template+".html")
		if err != nil {
			return err
		}
		t, _ = templates.LoadOrStore(frame.Template, parsed)
	}
	return t.(*template.Template).ExecuteTemplate(w, "document", frame)
}

var functions = template.FuncMap{
	"asset":      assetURL,
	"machineURL": machineURL,

	"number":      number,
	"count":       count,
	"clip":        func(most int, text string) string { return prose.Clip(text, most) },
	"lower":       strings.ToLower,
	"join":        strings.Join,
	"stamp":       stamp,
	"instant":     instant,
	"relative":    relative,
	"latest":      latest,
	"phrases":     phrases,
	"since":       func(t time.Time) string { return quantity.Rough(time.Since(t)) },
	"exactList":   exactList,
	"roundedList": roundedList,
	"constraint":  nodepool.Constraint.Rule,
	"commandLine": func(words []string) string { return shellquote.Join(words...) },

	"reasonLabel": reasonLabel,
	"actor":       actorOf,
	"decisive":    decisive,
	"stateTone":   func(state string) string { return stateTones[state] },
	"capLabel":    capLabel,
	"indent":      func(depth int) int { return min(depth, 4) },

	"meters":        meters,
	"machineMeters": machineMeters,
	"capMeter":      capMeter,
	"funnel":        funnelSteps,
	"orders":        orderColumns,

	"list":  func(texts ...string) []string { return texts },
	"named": func(id int64, name string) jobName { return jobName{id, name} },
	// first cuts any list to n items, after is what that leaves out, and beyond counts it.
	"first":  func(n int, list reflect.Value) reflect.Value { return list.Slice(0, min(n, list.Len())) },
	"after":  func(n int, list reflect.Value) reflect.Value { return list.Slice(min(n, list.Len()), list.Len()) },
	"beyond": func(n int, list reflect.Value) int { return max(list.Len()-n, 0) },
}

type jobName struct {
	ID   int64
	Name string
}

func machineURL(name string) string { return "/machines/" + url.PathEscape(name) }
