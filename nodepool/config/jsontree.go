package config

import (
	"bytes"
	"encoding/json"
	"fmt"

	"go.yaml.in/yaml/v4"
)

// jsonReader builds a YAML tree from valid JSON. The YAML parser would refuse some of it, such as
// the surrogate pairs in which many programs write emoji.
type jsonReader struct {
	tokens  *json.Decoder
	data    []byte
	line    int
	counted int64 // the offset up to which line is counted
}

func loadJSON(data []byte) (*yaml.Node, Problems) {
	r := jsonReader{tokens: json.NewDecoder(bytes.NewReader(data)), data: data, line: 1}
	r.tokens.UseNumber()
	root, err := r.node(1)
	if err != nil {
		return nil, Problems{{Line: r.line, Message: err.Error()}}
	}
	return root, nil
}

func (r *jsonReader) node(depth int) (*yaml.Node, error) {
	token, err := r.tokens.Token()
	if err != nil {
		return nil, err
	}
	end := r.tokens.InputOffset()
	r.line, r.counted = r.line+bytes.Count(r.data[r.counted:end], []byte{'\n'}), end
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line}
	switch token := token.(type) {
	case string:
		node.Value, node.Style = token, yaml.DoubleQuotedStyle
	case nil:
		node.Tag = "!!null"
	case json.Delim:
		if node.Kind = yaml.SequenceNode; token == '{' {
			node.Kind = yaml.MappingNode
		}
		return node, r.fill(node, depth)
	default:
		node.Value = fmt.Sprint(token)
	}
	return node, nil
}

// fill reads the rest of an array or object.
func (r *jsonReader) fill(node *yaml.Node, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("the document is nested past the greatest depth, %d", maxDepth)
	}
	for r.tokens.More() {
		child, err := r.node(depth + 1)
		if err != nil {
			return err
		}
		node.Content = append(node.Content, child)
	}
	_, err := r.tokens.Token()
	return err
}
