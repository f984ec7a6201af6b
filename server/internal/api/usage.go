package api

import (
	"net/http"
	"strings"

	"github.com/berth/berth/client"
)

type usageQuery struct {
	client.Period
	By string `query:"by" doc:"Any of team, user, class and day, with commas between. Unset: user,class"`
}

func (a *API) usage(c *call, q usageQuery, _ none) (written, error) {
	var by []client.UsageKey
	for key := range strings.FieldsFuncSeq(q.By, func(r rune) bool { return r == ',' || r == ' ' }) {
		by = append(by, client.UsageKey(key))
	}
	usage, err := a.ops.Usage(c.ctx, c.caller, q.Period, by...)
	if err != nil {
		return written{}, err
	}
	if strings.Contains(c.r.Header.Get("Accept"), "text/csv") {
		c.w.Header().Set("Content-Type", "text/csv; charset=utf-8")
		_ = usage.WriteCSV(c.w) // it fails only if the caller has gone
	} else {
		writeAnswer(c.w, http.StatusOK, &usage)
	}
	return written{}, nil
}
