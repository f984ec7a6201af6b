package web_test

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/berth/berth/server"
	"github.com/berth/berth/server/servertest"
	"github.com/berth/berth/store/pgtest"
)

// setBack puts a database's clock, which is the server's too, some days into the past.
func setBack(t *testing.T, database string, days int) {
	pgtest.Exec(t, database, fmt.Sprintf(`
		CREATE SCHEMA IF NOT EXISTS past;
		CREATE OR REPLACE FUNCTION past.clock_timestamp() RETURNS timestamptz RETURN pg_catalog.clock_timestamp() - interval '%d hours';
		DO $$ BEGIN EXECUTE format('ALTER DATABASE %%I SET search_path = public, past, pg_catalog', current_database()); END $$`, 24*days))
}

func TestAWeekOfUsageWithRetentionOn(t *testing.T) {
	t.Parallel()
	database := pgtest.URL(t)
	setBack(t, database, 7)
	c := cluster{servertest.Start(t, func(o *server.Options) { o.DatabaseURL, o.Retention = database, 84*time.Hour }), t}
	c.machine(`{"name": "node1", "resources": {"memory": "64GiB", "cpu": 16}}`)
	c.configure(`
nodepools: [{name: default}]
classes: [{name: fixed, policy: FIXED_SHARE, nodepool: default, default: true}]
teams: [{name: physics, weight: 300, users: [ann]}, {name: bio, users: [bob]}]`)

	// Bob holds 4 CPUs all week. Ann holds 1 on the first day, 2 on the second, and so on.
	allWeek := c.submit(`{"user": "bob", "resources": {"cpu": 4}}`)
	var daily []string
	for day := 1; day <= 7; day++ {
		daily = append(daily, c.submit(fmt.Sprintf(`{"user": "ann", "resources": {"cpu": %d}}`, day)))
		c.Stop()
		setBack(t, database, 7-day)
		c.Restart()
		c.ask(c.AdminToken, daily[day-1]+"/release", fields()).expect(t, http.StatusSeeOther)
	}
	servertest.Eventually(t, "the third day's job to be deleted", func() bool { return c.ask(c.AdminToken, daily[2], nil).status == http.StatusNotFound })

	// The last four days are left: (4+5+6+7) × 24 CPU-hours for her, and 4 × 96 for him.
	b := c.signedIn(t, c.AdminToken)
	b.open("/usage?sort=cpu")
	b.until(`[...document.querySelectorAll('[data-label="CPU-hours"]')].map(cell => cell.textContent).join() === "528,384"`)
	c.ask(c.AdminToken, "/usage", nil).expect(t, http.StatusOK, "From "+c.job(5).SubmittedAt.Format("2 Jan 2006, 15:04"))
	b.open("/teams")
	b.sees(".tabs [aria-current]", "30 days")
	b.sees("#chart-physics", "58% of a due 75%")
	b.until(`document.querySelectorAll("#chart-bio rect").length === 5`)
	b.open(daily[0])
	b.sees("main", "past the retention time")
	b.open(daily[3])
	b.sees("#timeline", "1d in all")
	b.open(allWeek)
	b.sees("#timeline", "7d in all")

	rows, err := csv.NewReader(strings.NewReader(c.ask(c.AdminToken, "/usage.csv?by=team,day", nil).body)).ReadAll()
	must(t, err)
	hours := map[string]float64{}
	for _, row := range rows[1:] {
		cpu, err := strconv.ParseFloat(row[len(row)-1], 64)
		must(t, err)
		hours[row[0]] += cpu
	}
	assert.InDeltaMapValues(t, map[string]float64{"physics": 528, "bio": 384}, hours, 0.5)
}
