package quantity

import (
	"strings"

	"github.com/go-json-experiment/json"
)

// UnmarshalJSON reads a string or 0. A bare number is refused with the spelling to use.
func (s *Size) UnmarshalJSON(data []byte) error { return unmarshalScalar(data, s.UnmarshalText) }

// UnmarshalJSON reads a string or 0. A bare number is refused with the spelling to use.
func (d *Duration) UnmarshalJSON(data []byte) error { return unmarshalScalar(data, d.UnmarshalText) }

func unmarshalScalar(data []byte, set func([]byte) error) error {
	if string(data) == "null" {
		return nil
	}
	text, _, ok := cutScalar(string(data))
	if !ok {
		text = string(data)
	}
	return set([]byte(text))
}

// MarshalJSON gives an object of exact strings, and {} for an empty list.
func (l List) MarshalJSON() ([]byte, error) {
	return l.AppendJSON(make([]byte, 0, 2+24*len(l))), nil
}

// AppendJSON appends what MarshalJSON gives. Names that pass CheckName need no escaping.
func (l List) AppendJSON(b []byte) []byte {
	b = append(b, '{')
	for i, a := range l {
		if i > 0 {
			b = append(b, ',')
		}
		b = append(append(append(b, '"'), a.Name...), `":"`...)
		b = append(appendValue(b, a.Name, a.Value), '"')
	}
	return append(b, '}')
}

var errNotObject = &Error{Message: `resources are an object of names and amounts, such as {"memory": "28GiB", "cpu": 0.5}`}

// UnmarshalJSON reads an object of numbers or strings. Its errors are *Error. It scans the object
// itself because a map would hide a repeated name, and costs several allocations a resource.
func (l *List) UnmarshalJSON(data []byte) error {
	text := strings.TrimSpace(string(data))
	if text == "null" {
		return nil
	}
	rest, ok := cutMark(text, "{")
	if !ok {
		return errNotObject
	}
	amounts := make([]Amount, 0, min(strings.Count(rest, ":"), MaxResources))
	for rest != "}" {
		if len(amounts) == MaxResources {
			return errTooManyResources
		}
		amount, after, err := cutMember(rest)
		if err != nil {
			return err
		}
		amounts = append(amounts, amount)
		rest, _ = cutMark(after, ",")
	}
	list, err := NewList(amounts)
	if err == nil {
		*l = list
	}
	return err
}

func cutMember(text string) (amount Amount, rest string, err error) {
	name, rest, named := cutScalar(text)
	rest, colon := cutMark(rest, ":")
	if !named || !colon {
		return amount, "", errNotObject
	}
	value, after, ok := cutScalar(rest)
	if !ok {
		value = rest // an array or an object, which ParseAmount refuses by the resource's name
	}
	amount, err = ParseAmount(name, value)
	amount.Name = detach(amount.Name)
	return amount, after, err
}

// detach keeps a long-lived list from pinning the text that it was read from.
func detach(name string) string {
	for _, common := range [...]string{Memory, CPU, GPU, Disk} {
		if name == common {
			return common
		}
	}
	return strings.Clone(name)
}

func cutMark(text, mark string) (rest string, found bool) {
	rest, found = strings.CutPrefix(strings.TrimSpace(text), mark)
	return strings.TrimSpace(rest), found
}

// cutScalar reads a JSON string, number or literal from the start of text.
func cutScalar(text string) (value, rest string, ok bool) {
	if text == "" || text[0] == '{' || text[0] == '[' {
		return "", "", false
	}
	if text[0] != '"' {
		if end := strings.IndexAny(text, ",}"); end >= 0 {
			return text[:end], text[end:], true
		}
		return text, "", true
	}
	escaped := false
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\':
			escaped = true
			i++
		case text[i] == '"' && escaped:
			var unescaped string
			err := json.Unmarshal([]byte(text[:i+1]), &unescaped)
			return unescaped, text[i+1:], err == nil
		case text[i] == '"':
			return text[1:i], text[i+1:], true
		}
	}
	return "", "", false
}
