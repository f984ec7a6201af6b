package web_test

import "testing"

func TestMakingAJoinLineAndMarkingALoginMachine(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	b := c.signedIn(t, c.AdminToken)
	b.open("/admin/tokens")
	b.until(`document.querySelector("#field-role").value = "join", true`)
	b.write("#field-expires_in", "soon")
	b.click("#new-token .primary")
	b.sees("#about-expires_in .problem", "soon")
	b.write("#field-expires_in", "2h")
	b.click("#new-token .primary")
	b.sees("#secret", "BERTH_TOKEN=berth_join_")
	b.sees("#table tbody tr", "expires")
	b.sees("#table tbody tr", "never")

	b.open("/machines/node1")
	b.click("#login button")
	b.click("#login :popover-open .primary")
	b.sees("#login", "vouches")
	b.click("#login button")
	b.sees("#login", "need tokens")
}
