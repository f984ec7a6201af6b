package api_test

func init() {
	roleTable["GET /services"] = access{who: readers}
	roleTable["GET /services/{name}"] = access{who: readers}
}
