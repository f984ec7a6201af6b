package api_test

func init() { roleTable["GET /jobs/table"] = access{who: readers} }
