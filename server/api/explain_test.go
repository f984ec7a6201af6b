package api_test

func init() {
	roleTable["GET /jobs/{id}/explanation"] = access{who: readers}
	roleTable["GET /deferrals"] = access{who: readers}
	roleTable["GET /shares"] = access{who: readers}
	roleTable["POST /jobs/plan"] = access{who: submitters, body: `{}`}
	roleTable["POST /config/plan"] = access{who: adminOnly, body: document}
	roleTable["POST /machines/{name}/drain/plan"] = access{who: adminOnly}
}
