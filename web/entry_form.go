package web

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/go-json-experiment/json"

	"github.com/berth/berth/nodepool/config"
)

// statedEmpty is how a field says "an empty list", which unlike an unset key overrides what is inherited.
const statedEmpty = "none"

// entryTexts returns what an entry's fields hold when its form opens.
func entryTexts[E config.Entry](entry E) map[string]string {
	texts := config.Values(entry)
	for key, text := range texts {
		if text == "" {
			texts[key] = statedEmpty
		}
	}
	return texts
}

// readEntry makes an entry of a form, by way of the JSON that the API would be sent. A field whose text
// is unchanged keeps its stored value exactly, even one that the field's spelling cannot express.
func readEntry[E config.Entry](f *form, fields []field, stored E) E {
	var keys map[string]jsontext.Value
	_ = json.Unmarshal(jsonOf(stored), &keys) // an entry is an object
	texts := entryTexts(stored)
	for _, one := range fields {
		if f.text(one.Name) != texts[one.Name] {
			keys[one.Name] = readKey(f, one.Name)
		}
	}
	entry, err := config.Decode[E](jsonOf(keys))
	f.unlined = true
	_ = f.absorb(err, among(fields...)) // Decode fails only for what was typed
	return entry
}

// readKey returns a field's value as JSON, and nil, which is null, to leave its key unset.
func readKey(f *form, name string) jsontext.Value {
	text := f.text(name)
	if text == "" {
		return nil
	}
	switch keySyntax[name] {
	case asNumber:
		return jsonOf(parsed(f, name, func(text string) (*jsontext.Value, error) {
			if _, err := strconv.ParseFloat(text, 64); err != nil || !jsontext.Value(text).IsValid() {
				return nil, fmt.Errorf("%.20q is not a plain number, such as 5 or 0.5", text)
			}
			return new(jsontext.Value(text)), nil
		}))
	case asBoolean:
		return jsonOf(text == "true")
	case asList:
		if strings.EqualFold(text, statedEmpty) {
			return jsontext.Value("[]")
		}
		var names []string
		for _, item := range items(text) {
			if strings.HasPrefix(item, "@") { // a directory's groups may have spaces in their names
				names = append(names, item)
			} else {
				names = append(names, words(item)...)
			}
		}
		return jsonOf(names)
	case asPairs:
		var members [][]byte // not a map, which would hide a name that is given twice
		if !strings.EqualFold(text, statedEmpty) {
			for _, pair := range f.pairs(name, items) {
				members = append(members, fmt.Appendf(nil, "%s:%s", jsonOf(pair[0]), jsonOf(pair[1])))
			}
		}
		return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(",")))
	}
	return jsonOf(text)
}

func jsonOf(value any) jsontext.Value {
	text, _ := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) // text, numbers and entries cannot fail to encode
	return text
}
