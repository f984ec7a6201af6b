package ducc

import (
	"slices"
	"strings"
	"unicode"
)

type stanzaKind string

const (
	poolStanza  stanzaKind = "nodepool"
	classStanza stanzaKind = "class"
	userStanza  stanzaKind = "user"
)

// stanza is one `Kind NAME [PARENT] { key value … }`. A parent in its head is kept as a setting.
type stanza struct {
	at       Position
	kind     stanzaKind
	name     string
	settings []setting
}

type setting struct {
	at     Position
	key    string // in lower case up to its first dot
	values []string
}

// lookup returns a key's setting, which is the zero one if the key is absent.
func (s stanza) lookup(key string) setting {
	if i := slices.IndexFunc(s.settings, func(set setting) bool { return set.key == key }); i >= 0 {
		return s.settings[i]
	}
	return setting{}
}

func (s setting) text() string { return strings.Join(s.values, " ") }

// readStanzas reads ducc.classes and ducc.users.
func (im *importer) readStanzas() map[stanzaKind][]stanza {
	text, err := im.read(im.Classes)
	if err != nil {
		im.fault(Position{File: im.Classes}, "cannot read the file: %v; give the path of ducc.classes", err)
		return nil
	}
	byKind := map[stanzaKind][]stanza{}
	for _, s := range im.parse(im.Classes, text) {
		byKind[s.kind] = append(byKind[s.kind], s)
	}
	users := im.beside("ducc.users")
	for _, s := range im.parse(users, im.readOptional(users)) {
		if s.kind != userStanza {
			im.fault(s.at, "%s %.80q belongs in ducc.classes: this file holds only User stanzas", s.kind, s.name)
		}
		byKind[s.kind] = append(byKind[s.kind], s)
	}
	return byKind
}

// marks are the characters that are tokens by themselves. A line's end counts as a semicolon.
const marks = "{}=;"

// parser reads stanzas a token at a time.
type parser struct {
	*importer
	stanzas []stanza
	head    []string // the words read so far of the next stanza's head
	headAt  Position
	open    bool // the last stanza's body is being read
	inKey   bool // its last setting is still taking values
	equals  bool // that setting has had its =
}

func (im *importer) parse(path, text string) []stanza {
	p := parser{importer: im}
	before := len(im.faults)
	for at, line := range im.lines(path, text) {
		for line += ";"; line != ""; {
			var token string
			if token, line = cutToken(line); p.open {
				p.bodyToken(at, token)
			} else {
				p.headToken(at, token)
			}
			if len(im.faults) > before {
				return nil
			}
		}
	}
	switch {
	case len(im.faults) > before:
	case p.open:
		last := p.stanzas[len(p.stanzas)-1]
		im.fault(last.at, "%s %.80q has no closing }", last.kind, last.name)
	case len(p.head) > 0:
		im.fault(p.headAt, "expected { after %.80q", strings.Join(p.head, " "))
	}
	return p.stanzas
}

// cutToken returns the first word or mark of a line that ends in a mark.
func cutToken(line string) (token, rest string) {
	isGap := func(c rune) bool { return c == ',' || unicode.IsSpace(c) }
	line = strings.TrimLeftFunc(line, isGap)
	end := max(strings.IndexFunc(line, func(c rune) bool { return isGap(c) || strings.ContainsRune(marks, c) }), 1)
	return line[:end], line[end:]
}

func (p *parser) headToken(at Position, token string) {
	if token == ";" {
		return
	}
	if len(p.head) == 0 {
		p.headAt, p.head = at, []string{token}
		if !slices.Contains([]stanzaKind{poolStanza, classStanza, userStanza}, stanzaKind(strings.ToLower(token))) {
			p.fault(at, "expected Nodepool, Class or User, but found %.80q", token)
		}
		return
	}
	kind, words := stanzaKind(strings.ToLower(p.head[0])), len(p.head)
	isMark := strings.Contains(marks, token)
	switch {
	case isMark && words == 1:
		p.fault(at, "expected a name after %s, but found %q", p.head[0], token)
	case token == "{":
		s := stanza{at: p.headAt, kind: kind, name: p.head[1]}
		if words == 3 {
			s.settings = []setting{{p.headAt, "parent", p.head[2:]}}
		}
		p.stanzas, p.head, p.open = append(p.stanzas, s), nil, true
	case isMark || words == 3 || words == 2 && kind != classStanza:
		p.fault(p.headAt, "expected { after %.80q, but found %.80q", strings.Join(p.head, " "), token)
	default:
		p.head = append(p.head, token)
	}
}

func (p *parser) bodyToken(at Position, token string) {
	s := &p.stanzas[len(p.stanzas)-1]
	switch {
	case token == ";" || token == "}":
		p.open, p.inKey, p.equals = token == ";", false, false
	case token == "{":
		p.fault(s.at, "%s %.80q has no closing } before the { on line %d", s.kind, s.name, at.Line)
	case token == "=" && (!p.inKey || p.equals || len(s.settings[len(s.settings)-1].values) > 0):
		p.fault(at, "unexpected =: write key = value, with a line end or ; before the next key")
	case token == "=":
		p.equals = true
	case p.inKey:
		last := &s.settings[len(s.settings)-1]
		last.values = append(last.values, token)
	default:
		head, _, _ := strings.Cut(token, ".")
		s.settings, p.inKey = append(s.settings, setting{at: at, key: strings.ToLower(head) + token[len(head):]}), true
	}
}
