// Package migrations holds the database's schema, as the steps that make it. store.Migrate applies them.
package migrations

import (
	"embed"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
)

//go:embed 0*.sql
var files embed.FS

// Report makes the views for admins, in a schema named report.
//
//go:embed report.sql
var Report string

// All returns the steps' SQL. The first makes version 1.
func All() (all []string) {
	names, _ := fs.Glob(files, "*.sql") // they are built in
	for _, name := range names {
		sql, _ := files.ReadFile(name)
		all = append(all, string(sql))
	}
	return all
}

var tableStatement = regexp.MustCompile(`(?m)^CREATE TABLE (\w+)`)

// Tables names those that the steps up to a version have made. Later ones among them may have dropped some.
func Tables(version int64) (names []string, err error) {
	all := All()
	if version < 1 || version > int64(len(all)) {
		return nil, fmt.Errorf("its schema is version %d and this release knows up to %d, so upgrade Berth", version, len(all))
	}
	for _, sql := range all[:version] {
		for _, match := range tableStatement.FindAllStringSubmatch(sql, -1) {
			names = append(names, match[1])
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
