package ducc

import (
	"strings"

	"github.com/magiconair/properties"

	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// siteSettings holds what ducc.properties says about scheduling; nil where it is silent.
type siteSettings struct {
	quantum, allotment, reserveOverage, defaultMemory *quantity.Size
	quantumAt                                         Position
}

// readProperties never repeats the value of a key that it does not use: the file holds passwords.
func (im *importer) readProperties() (site siteSettings) {
	const quantumKey = "ducc.rm.share.quantum"
	path := im.beside("ducc.properties")
	text := im.readOptional(path)
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	file, err := loader.LoadBytes([]byte(text + "\n"))
	if err != nil {
		im.fault(Position{File: path}, "%v", err)
		return site
	}
	sizes := map[string]**quantity.Size{
		quantumKey:                 &site.quantum,
		"ducc.rm.global_allotment": &site.allotment,
		"ducc.rm.reserve_overage":  &site.reserveOverage,
		"ducc.rm.default.memory":   &site.defaultMemory,
	}
	lines := keyLines(text)
	site.quantumAt = Position{path, lines[quantumKey]}
	var others []string
	for _, name := range file.Keys() {
		at, folded := Position{path, lines[strings.ToLower(name)]}, strings.ToLower(name)
		switch {
		case sizes[folded] != nil:
			value, _, _ := strings.Cut(file.GetString(name, ""), "#")
			if words := strings.Fields(value); len(words) > 0 {
				*sizes[folded] = im.gibibytes(setting{at, folded, words})
			}
		case strings.HasPrefix(folded, "ducc.rm."):
			im.note(at, "%.80q is not used", name)
		default:
			others = append(others, name)
		}
	}
	if len(others) > 0 {
		im.note(Position{File: path}, "keys outside ducc.rm are not used: %s", prose.ListUpTo(prose.Each(others, prose.Quote), "and", 10))
	}
	return site
}

// keyLines gives the last line that starts with each word, since the library keeps no positions.
func keyLines(text string) map[string]int {
	lines, number := map[string]int{}, 0
	for line := range strings.Lines(text) {
		number++
		line = strings.TrimSpace(line) + "="
		lines[strings.ToLower(line[:strings.IndexAny(line, "=: \t")])] = number
	}
	return lines
}
