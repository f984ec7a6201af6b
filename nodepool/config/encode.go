package config

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"go.yaml.in/yaml/v4"

	"github.com/go-json-experiment/json"

	"github.com/berth/berth/nodepool/quantity"
)

// maxInlineList is the longest list, in bytes, that is written on one line.
const maxInlineList = 80

// YAML writes the document as a person would: keys in their usual order, unset ones left out, and
// short lists and resources on one line. Parse reads it back unchanged.
func (d Document) YAML() ([]byte, error) {
	if len(d.Users) == 0 {
		d.Users = nil
	}
	return yaml.Dump(partNode(d), yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
}

func partNode(part any) *yaml.Node {
	node := &yaml.Node{Kind: yaml.MappingNode}
	for key, value := range stated(part) {
		node.Content = append(node.Content, textNode(key), valueNode(value))
	}
	return node
}

func entriesNode[E Entry](entries []E, style yaml.Style) *yaml.Node {
	node := &yaml.Node{Kind: yaml.SequenceNode}
	for _, entry := range entries {
		item := partNode(entry)
		item.Style = style
		node.Content = append(node.Content, item)
	}
	return node
}

func valueNode(value any) *yaml.Node {
	node := &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
	switch value := value.(type) {
	case []Nodepool:
		return entriesNode(value, 0)
	case []Class:
		return entriesNode(value, 0)
	case []Team:
		return entriesNode(value, 0)
	case []User:
		return entriesNode(value, yaml.FlowStyle)
	case string:
		return textNode(value)
	case []string:
		node.Kind = yaml.SequenceNode
		length := 0
		for _, item := range value {
			node.Content = append(node.Content, textNode(item))
			length += len(item) + len(", ")
		}
		if length > maxInlineList {
			node.Style = 0
		}
	case quantity.List:
		for _, a := range value {
			node.Content = append(node.Content, textNode(a.Name), bareNode(quantity.Format(a.Name, a.Value)))
		}
	case map[string]string:
		for _, label := range slices.Sorted(maps.Keys(value)) {
			node.Content = append(node.Content, textNode(label), textNode(value[label]))
		}
	default:
		return bareNode(valueText(value))
	}
	return node
}

// textNode is quoted where it would otherwise read as a number, null or the like.
func textNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if isMerge(node) {
		node.Style = yaml.SingleQuotedStyle
	}
	return node
}

func bareNode(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }

// JSON returns the document as it is stored. Equal documents give equal text.
func (d Document) JSON() []byte {
	text, _ := json.Marshal(d, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // its names and numbers cannot fail to encode
	return text
}

// FromStored resolves what Document.JSON gave, or with nothing, the default.
func FromStored(text []byte) (*Resolved, error) {
	if len(text) == 0 {
		return Resolve(Default())
	}
	var doc Document
	if err := json.Unmarshal(text, &doc); err != nil {
		return nil, err
	}
	return unlessFaulty(resolve(doc, true))
}
