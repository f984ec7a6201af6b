package nodepool

type jobLinks struct{}

type processLinks struct{}
