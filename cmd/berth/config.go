package main

type configCmd struct {
	ImportDucc configImportCmd `cmd:"" name:"import-ducc" help:"Print a DUCC site's configuration as a Berth document. Needs no server."`
}
