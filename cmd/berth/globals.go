package main

import "github.com/alecthomas/kong"

// Globals are the flags of every command.
type Globals struct {
	URL     []string         `name:"url" env:"BERTH_URL" default:"http://127.0.0.1:7470" placeholder:"URL" help:"The server; several, separated by commas, are tried in turn."`
	CACert  string           `name:"ca-cert" env:"BERTH_CA_CERT" placeholder:"FILE" help:"Trust the certificates in this PEM file for TLS."`
	JSON    bool             `name:"json" help:"Print JSON, as the API gives it."`
	Version kong.VersionFlag `help:"Print the version."`
}
