package web_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
)

func TestARemedyStartsAJobThatLackedMemory(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.submit(`{"name": "train", "user": "ann", "resources": {"memory": "96GiB"}}`)
	ann, bob := c.signedIn(t, c.Token("ann", client.RoleUser)), c.signedIn(t, c.Token("bob", client.RoleUser))

	const sentence = "no hosts in class fixed have sufficient memory: each process needs 96GiB, and the largest host, node1, has 64GiB"
	ann.sees("#stuck", "No host large enough")
	ann.sees("#job-1", sentence)
	ann.click("#job-1 a")
	ann.sees("#verdict", sentence)
	ann.sees("#funnel", "Could take a process now")
	ann.sees("#remedies li", "64GiB")

	bob.open("/jobs/1")
	bob.sees("#remedies li", "For its owner")
	bob.lacks("#remedies button, #ask-cancel")

	ann.mark()
	bob.mark()
	ann.click("#remedies li button")
	for _, b := range []*browser{ann, bob} {
		b.sees("h1 .badge", "running")
		b.sees("#processes", "node1")
		b.sees("#timeline", "No host large enough")
		b.stillLoaded()
	}

	ann.click("#ask-release")
	ann.click("#release .primary")
	ann.sees("h1 .badge", "succeeded")
}

func TestTheSubmitFormAnswersWhileTyping(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	b := c.signedIn(t, c.Token("ann", client.RoleUser))
	b.open("/submit")
	b.sees("#preview", "Would start now")
	b.write("#field-memory", "96")
	b.sees("#about-memory .problem", "96GiB")
	b.write("#field-memory", "96G")
	b.sees("#preview", "sufficient memory")
	b.lacks(".problem")
	b.until(`document.activeElement.id === "field-memory" && location.search === "?memory=96G"`)
	b.write("#field-memory", "8G")
	b.sees("#starts", "node1")

	b.click("#submit .primary")
	b.sees("h1 .badge", "running")
	b.until(`location.pathname === "/jobs/1"`) // so no preview took an id
	if job := c.job(1); job.User != "ann" || job.Resources.String() != "8GiB memory" {
		t.Errorf("submitted %+v", job.Request)
	}

	b.click("#ask-cancel")
	b.click("#cancel .primary")
	b.sees("#ended", "cancelled by ann")
	b.run(`history.back()`)
	b.holds("#field-memory", "8G")
}

func TestUsersTextStaysText(t *testing.T) {
	t.Parallel()
	const markup = `<img src=x onerror=alert(1)><b id=planted>"'&amp;`
	c := newCluster(t)
	c.machine(fmt.Sprintf(`{"name": "node1", "resources": {"memory": "64GiB", "cpu": 16}, "labels": {"rack": %q}}`, markup))
	c.submit(fmt.Sprintf(`{"name": %q}`, markup))
	c.submit(fmt.Sprintf(`{"name": %[1]q, "constraints": [{"label": "rack", "op": "not_in", "values": [%[1]q]}], "command": ["echo", "<b id=planted>"]}`, markup))
	_, err := c.Admin.Drain(t.Context(), "node1", client.DrainRequest{Reason: markup})
	must(t, err)

	b := c.signedIn(t, c.AdminToken)
	for _, place := range [][2]string{
		{"/", "#job-2 a"}, {"/jobs", "#job-1 a"}, {"/jobs/1", "h1"}, {"/jobs/2", "#request"}, {"/jobs/2", "title"},
		{"/machines/node1", ".drained"}, {"/machines/node1", "#work"}, {"/machines/node1", ".facts"}, {"/machines/node1/drain", "#plan"},
	} {
		b.open(place[0])
		b.sees(place[1], markup)
		b.lacks("#planted, main img")
	}
	b.open("/machines/node1/drain?id=1")
	b.holds("#field-reason", markup)

	b.open("/")
	c.submit(fmt.Sprintf(`{"name": %q}`, markup))
	b.sees("#job-3 a", markup)
	b.lacks("#planted, main img")
}

func TestUpdatesKeepFocusTextSelectionAndScroll(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	const request = `{"name": "too-big", "resources": {"memory": "96GiB"}}`
	for range 30 {
		c.submit(request)
	}
	c.submit(`{"name": "other", "resources": {"memory": "96GiB"}}`)
	b := c.signedIn(t, c.AdminToken)
	b.mark()

	b.write("#by-name", "TOO")
	b.lacks("#job-31")
	b.until(`location.search === "?name=TOO"`)
	b.run(`document.activeElement.setSelectionRange(1, 2); scrollTo(0, 300)`)
	c.submit(request)
	b.sees("#job-32", "too-big")
	b.until(`(f => f.id === "by-name" && f.value === "TOO" && f.selectionStart === 1 && f.selectionEnd === 2)(document.activeElement) && scrollY === 300`)

	// Rows go from above and below a focused link, which stays where it is on the screen.
	b.run(`document.querySelector("#job-10 a").focus(); document.querySelector("#job-10").scrollIntoView(); window.was = document.activeElement.getBoundingClientRect().top`)
	_, err := c.Admin.CancelJobs(t.Context(), client.Selection{IDs: []int64{1, 2, 11}})
	must(t, err)
	b.lacks("#job-11")
	b.until(`document.activeElement.matches("#job-10 a") && Math.abs(document.activeElement.getBoundingClientRect().top - was) < 2`)

	b.run(`getSelection().selectAllChildren(document.querySelector("#job-10 .why"))`)
	_, err = c.Admin.Cancel(t.Context(), 10)
	must(t, err)
	b.sees("#pulse", "Paused")
	b.until(`getSelection().toString().includes("sufficient memory")`)
	b.run(`getSelection().removeAllRanges()`)
	b.lacks("#job-10")
	b.stillLoaded()
}

func TestPagesSayWhenTheServerIsAwayAndRecover(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	watching, typing := c.signedIn(t, c.AdminToken), c.signedIn(t, c.AdminToken)
	watching.mark()
	typing.open("/submit")
	typing.write("#field-name", "patient")
	typing.write("#field-memory", "96GiB")
	typing.sees("#preview", "sufficient memory")

	c.Stop()
	watching.sees("#outage", "Berth is not answering")
	watching.sees("#pulse", "Offline")
	typing.click("#submit .primary")
	typing.until(`document.querySelector("#unsent").checkVisibility()`)
	typing.sees("#pulse", "Offline")

	c.Restart()
	typing.sees("#pulse", "Live")
	typing.until(`document.querySelector("#unsent").checkVisibility()`)
	typing.click("#submit .primary")
	typing.sees("h1", "patient")
	watching.sees("#job-1", "patient")
	watching.until(`document.querySelector("#outage").textContent === ""`)
	watching.stillLoaded()
}

func TestAPlannedDrainIsPreviewedAndCalledOff(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.submit(`{"name": "tenant", "resources": {"memory": "60GiB"}}`)
	c.submit(`{"name": "next", "resources": {"memory": "60GiB"}}`)
	b := c.signedIn(t, c.AdminToken)
	b.open("/machines/node1")
	b.sees("#work", "tenant")
	b.click("#drain")
	b.sees("#plan .bad", "next")
	b.sees("#plan .plain", "tenant")
	b.write("#field-at", "soon")
	b.sees("#about-at .problem", "write a time")
	b.write("#field-at", "2d")
	b.write("#field-until", "4h")
	b.write("#field-reason", "new fan")
	b.sees("#plan", "It begins on")
	b.click("#drain .primary")
	b.sees(".drained", "A drain begins")

	machine, err := c.Admin.Machine(t.Context(), "node1")
	must(t, err)
	if drain := machine.Drain; machine.State != nodepool.Online || drain.Reason != "new fan" || drain.Until.Sub(drain.At).Hours() != 4 {
		t.Errorf("the machine is %s with %+v", machine.State, drain)
	}
	_, err = c.Admin.Drain(t.Context(), "node1", client.DrainRequest{Reason: "bad memory"})
	must(t, err)
	b.sees("#drain-2", "bad memory")
	b.click("#drain-1 a")
	b.write("#field-reason", "two fans")
	b.click("#drain .primary")
	b.sees("#drain-1", "two fans")
	b.click("#drain-1 button")
	b.lacks("#drain-1")
	b.sees("#drain-2", "bad memory")
	b.click("#resume button")
	b.lacks(".drained")
}

func TestAPreemptedProcessCanBeGivenBack(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.configure(`{nodepools: [{name: default}], classes: [{name: fixed, policy: FIXED_SHARE, nodepool: default, default: true},
  {name: normal, policy: FAIR_SHARE, nodepool: default, preempt_grace: 1h}]}`)
	b := c.signedIn(t, c.Token("ann", client.RoleUser))
	b.open(c.submit(`{"user": "ann", "class": "normal", "processes": 2, "resources": {"memory": "32GiB"}}`))
	c.submit(`{"resources": {"memory": "32GiB"}}`)
	b.sees("#preempted", "1 process being preempted")
	b.sees("#processes tbody tr", "job 2")
	b.click("#processes button")
	b.lacks("#preempted")
	if job := c.job(2); job.State != nodepool.Running {
		t.Errorf("the beneficiary is %s", job.State)
	}
}

func TestOutputGrowsOnItsOwnersPage(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	agent := c.Agent("node1")
	_, err := agent.Join(t.Context(), "node1", decoded[client.Join](t, `{"instance": "i", "session": "s", "resources": {"memory": "64GiB", "cpu": 16}}`))
	must(t, err)
	path := c.submit(`{"user": "ann", "command": ["train"]}`)
	orders, err := agent.Heartbeat(t.Context(), "node1", client.Heartbeat{Instance: "i", Session: "s"})
	must(t, err)
	written := int64(0)
	write := func(text string, exit *client.Exit) {
		t.Helper()
		news := client.ProcessReport{ID: orders.Start[0].Processes[0].ID, Offset: written, Output: []byte(text), Exit: exit}
		_, err := agent.Report(t.Context(), "node1", client.Report{Processes: []client.ProcessReport{news}})
		must(t, err)
		written += int64(len(text))
	}

	b := c.signedIn(t, c.Token("ann", client.RoleUser))
	b.open(path)
	b.sees("#output", "nothing yet")
	write("<b id=planted>first\xff\n", nil)
	b.sees("#output pre", "<b id=planted>first\ufffd")
	b.lacks("#planted")
	write(strings.Repeat("a line of progress\n", 2000)+"last\n", &client.Exit{Code: 3})
	b.sees("#ended", "exit code 3")
	b.sees("#output", "Only the end is shown")
	b.until(`(o => o.textContent.endsWith("last\n") && o.scrollHeight > o.clientHeight && o.scrollTop === 0)(document.querySelector(".output"))`)

	whole := c.ask(c.AdminToken, path+"/output", nil)
	if !strings.HasPrefix(whole.header.Get("Content-Type"), "text/plain") || int64(len(whole.body)) != written {
		t.Errorf("the whole output is %d bytes of %s, want %d", len(whole.body), whole.header.Get("Content-Type"), written)
	}
	if other := c.ask(c.Token("bob", client.RoleUser), path, nil); strings.Contains(other.body, "progress") {
		t.Error("another user sees the output")
	}
}
