package api_test

import "maps"

func init() {
	maps.Copy(roleTable, map[string]access{
		"PUT /machines/{name}/agent":               {who: "admin agent", body: `{"instance": "i", "session": "s", ` + machineSpec[1:]},
		"POST /machines/{name}/agent/heartbeat":    {who: "admin agent", body: `{"instance": "i", "session": "s"}`},
		"POST /machines/{name}/agent/report":       {who: "admin agent"},
		"GET /jobs/{id}/logs":                      {who: ownerOnly},
		"POST /machines/{name}/agent/excerpt":      {who: "admin agent"},
		"GET /jobs/{id}/processes/{serial}/output": {who: ownerOnly},
		"DELETE /jobs/{id}/output":                 {who: ownerOnly},
		"GET /jobs/{id}/output":                    {who: ownerOnly},
	})
}
