package config

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"go.yaml.in/yaml/v4"
)

// jsonReader builds a YAML tree from valid JSON. The YAML parser would refuse some of it, such as
// the surrogate pairs in which many programs write emoji.
type jsonReader struct {
	tokens  *jsontext.Decoder
	data    []byte
	line    int
	counted int64 // the offset up to which line is counted
}

func loadJSON(data []byte) (*yaml.Node, Problems) {
	r := jsonReader{tokens: jsontext.NewDecoder(bytes.NewReader(data), jsontext.AllowDuplicateNames(true)), data: data, line: 1}
	root, err := r.node(1)
	if err != nil {
		return nil, Problems{{Line: r.line, Message: err.Error()}}
	}
	return root, nil
}

func (r *jsonReader) node(depth int) (*yaml.Node, error) {
	token, err := r.tokens.ReadToken()
	if err != nil {
		return nil, err
	}
	end := r.tokens.InputOffset()
	r.line, r.counted = r.line+bytes.Count(r.data[r.counted:end], []byte{'\n'}), end
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line}
	switch kind := token.Kind(); kind {
	case '"':
		node.Value, node.Style = token.String(), yaml.DoubleQuotedStyle
	case 'n':
		node.Tag = "!!null"
	case '[', '{':
		if node.Kind = yaml.SequenceNode; kind == '{' {
			node.Kind = yaml.MappingNode
		}
		return node, r.fill(node, depth)
	default:
		node.Value = token.String()
	}
	return node, nil
}

// fill reads the rest of an array or object.
func (r *jsonReader) fill(node *yaml.Node, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("the document is nested past the greatest depth, %d", maxDepth)
	}
	for r.tokens.PeekKind() != ']' && r.tokens.PeekKind() != '}' {
		child, err := r.node(depth + 1)
		if err != nil {
			return err
		}
		node.Content = append(node.Content, child)
	}
	_, err := r.tokens.ReadToken()
	return err
}
