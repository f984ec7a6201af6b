package ducc

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/nodepool/config"
)

// host is one line of a node file.
type host struct {
	at    Position
	pool  int
	names []string // as written, then its short or full name if that is known
	// anyDomain is set for a short name when the site's domain is not known.
	anyDomain bool
}

type poolRegex struct {
	pool    int
	pattern *regexp.Regexp
}

// nodeReader reads the node files of all pools.
type nodeReader struct {
	*importer
	owned   map[string]bool     // the pools' own nodefiles
	named   map[string]Position // where each file that has been read was named
	reading map[string]bool     // the files whose imports are being followed
	listed  map[string]Position // by host name
	hosts   []host
	regexes []poolRegex
}

// addHosts gives each pool the hosts of its nodefile. Unlisted hosts join the pool at index rest.
func (im *importer) addHosts(nodefiles []setting, rest int) {
	r := nodeReader{importer: im, owned: map[string]bool{}, named: map[string]Position{}, reading: map[string]bool{}, listed: map[string]Position{}}
	for _, file := range nodefiles {
		if file.key != "" {
			r.owned[im.beside(file.values[0])] = true
		}
	}
	for pool, file := range nodefiles {
		switch {
		case file.key == "":
		case isRegexFile(file.values[0]):
			r.readRegex(pool, file.values[0], file.at)
		default:
			before := len(r.hosts)
			if r.readList(pool, file.values[0], file.at); len(r.hosts) == before {
				r.note(file.at, "%s gives nodepool %s no hosts", file.values[0], im.doc.Nodepools[pool].Name)
			}
		}
	}
	r.listHosts()
	r.matchAnyDomain(rest)
}

// open reads a node file that is named at the given place. No file may be read twice.
func (r *nodeReader) open(name string, at Position) (path, text string, ok bool) {
	path = r.beside(name)
	if first, repeated := r.named[path]; repeated {
		if r.reading[path] {
			r.fault(at, "the imports form a cycle: %.80q leads back to itself", name)
		} else {
			r.fault(at, "%.80q is already named at %s, so its hosts would be listed twice", name, first)
		}
		return path, "", false
	}
	r.named[path] = at
	text, err := r.read(path)
	if err != nil {
		r.fault(at, "cannot read the node file %.200q: %v", path, err)
	}
	return path, text, err == nil
}

func (r *nodeReader) readRegex(pool int, name string, namedAt Position) {
	path, text, ok := r.open(name, namedAt)
	if !ok {
		return
	}
	var joined strings.Builder
	start := namedAt
	for at, line := range r.lines(path, text) {
		if joined.Len() == 0 {
			start = at
		}
		joined.WriteString(line)
	}
	pattern := joined.String()
	whole, _, err := config.CompilePattern(pattern)
	switch {
	case err != nil:
		r.fault(start, "%v", err)
	case pattern == "":
		r.note(start, "%s gives nodepool %s no hosts", name, r.doc.Nodepools[pool].Name)
	case strings.Contains(pattern, "&&") || nestedClass.MatchString(pattern):
		r.fault(start, "Java's unions and intersections of character classes mean something else in RE2 syntax: write one plain [class]")
	default:
		r.origins[poolPath(pool)+".host_pattern"] = start
		r.doc.Nodepools[pool].HostPattern = pattern
		r.regexes = append(r.regexes, poolRegex{pool, whole})
	}
}

// nestedClass finds a [ inside a character class, as in [a-c[x-z]].
var nestedClass = regexp.MustCompile(`(^|[^\\])\[([^\]\\]|\\.)*\[`)

func (r *nodeReader) readList(pool int, name string, namedAt Position) {
	path, text, ok := r.open(name, namedAt)
	if !ok {
		return
	}
	r.reading[path] = true
	defer delete(r.reading, path)
	for at, line := range r.lines(path, text) {
		words := strings.Fields(line)
		switch first := strings.ToLower(words[0]); {
		case len(words) == 1 && first != "import" && first != "domain":
			r.addHost(pool, line, at)
		case len(words) != 2 || first != "import" && first != "domain":
			r.fault(at, "expected one host, import FILE or domain NAME, but found %.80q", line)
		case first == "domain":
			r.note(at, "this domain line is not used: DUCC skips it too")
		case r.owned[r.beside(words[1])]: // its hosts are its own pool's
		case isRegexFile(words[1]):
			r.fault(at, "%.80q holds a pattern, so it cannot be imported: make it a nodepool's nodefile", words[1])
		default:
			r.readList(pool, words[1], at)
		}
	}
}

func (r *nodeReader) addHost(pool int, name string, at Position) {
	if !hostName.MatchString(name) {
		r.fault(at, "%.80q is not a host name: put one on each line, with no quotes or commas", name)
		return
	}
	h := host{at: at, pool: pool, names: []string{name}}
	short, _, full := strings.Cut(name, ".")
	switch _, err := netip.ParseAddr(name); {
	case err == nil: // an address has no other name
	case full:
		h.names = append(h.names, short)
	case r.Domain != "":
		h.names = append(h.names, name+"."+r.Domain)
	default:
		h.anyDomain = true
	}
	for _, name := range h.names {
		if first, repeated := r.listed[name]; repeated {
			r.fault(at, "host %.80q is listed twice, first at %s", name, first)
			return
		}
		r.listed[name] = at
	}
	r.hosts = append(r.hosts, h)
}

var hostName = regexp.MustCompile(`^[\pL\pN_:][\pL\pM\pN_:.-]*$`)

// listHosts leaves out each name that another pool's pattern matches, because in DUCC a pattern
// wins over a list, and in Berth a list wins.
func (r *nodeReader) listHosts() {
	pools := r.doc.Nodepools
	for _, h := range r.hosts {
		pool := &pools[h.pool]
		for _, name := range h.names {
			if i := slices.IndexFunc(r.regexes, func(x poolRegex) bool { return x.pattern.MatchString(name) }); i >= 0 {
				r.note(h.at, "host %s joins nodepool %s, not %s: a .regex file wins over a list", name, pools[r.regexes[i].pool].Name, pool.Name)
				continue
			}
			r.origins[fmt.Sprintf("%s.hosts[%d]", poolPath(h.pool), len(pool.Hosts))] = h.at
			pool.Hosts = append(pool.Hosts, name)
		}
	}
}

// matchAnyDomain lets short names match in any domain. DUCC would complete them with the domain of
// the machine that it runs on, which its files do not record.
func (r *nodeReader) matchAnyDomain(rest int) {
	shortNames := map[int][]string{}
	for _, h := range r.hosts {
		if h.anyDomain && h.pool != rest {
			shortNames[h.pool] = append(shortNames[h.pool], regexp.QuoteMeta(h.names[0]))
		}
	}
	for pool, names := range shortNames {
		slices.Sort(names) // lets the matcher share prefixes
		r.doc.Nodepools[pool].HostPattern = `(` + strings.Join(names, "|") + `)\..+`
	}
	if len(shortNames) > 0 {
		r.note(Position{File: r.Classes}, "no domain is stated, so a host_pattern matches each listed host in any domain: give --domain for exact names")
	}
}
