package ops

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// Decode reads a JSON body into a wire type, in one pass. It refuses unknown and repeated fields,
// and its error names the field and the fix.
func Decode(data []byte, into any) error {
	if err := json.Unmarshal(data, decoderFor(into), json.RejectUnknownMembers(true)); err != nil {
		return decodeProblem(data, err)
	}
	if _, ok := into.(*client.Selection); ok {
		return checkNoneEmpty(data)
	}
	return nil
}

// checkNoneEmpty refuses an empty value in a filter, as from an unset shell variable: taken for
// "unset", it would widen what is ended.
func checkNoneEmpty(data []byte) error {
	var members map[string]jsontext.Value
	_ = json.Unmarshal(data, &members) // it has just been read
	for name, value := range members {
		if string(value) == `""` {
			return Invalid(name, "is empty: give a value, or leave it out")
		}
	}
	return nil
}

// decoderFor adds the checks that can be made only while reading.
func decoderFor(into any) any {
	switch value := into.(type) {
	case *client.Request:
		return (*statedRequest)(value)
	case *client.JobBatch:
		return &struct {
			Jobs batch[client.Request] `json:"jobs"`
		}{batch[client.Request]{&value.Jobs}}
	case *client.MachineBatch:
		return &struct {
			Machines batch[client.MachineSpec] `json:"machines"`
		}{batch[client.MachineSpec]{&value.Machines}}
	}
	return into
}

// statedRequest refuses a stated 0 or "" where a client.Request would take it for "unset".
type statedRequest client.Request

func (r *statedRequest) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	stated := struct {
		*client.Request
		Processes   *int               `json:"processes"`
		MaxRunning  *int               `json:"max_running"`
		MaxFailures *int               `json:"max_failures"`
		Array       *string            `json:"array"`
		TimeLimit   *quantity.Duration `json:"time_limit"`
	}{Request: (*client.Request)(r)}
	if decoder.PeekKind() == 'n' {
		_, err := decoder.ReadToken()
		return cmp.Or(err, errors.New("must be an object"))
	}
	if err := json.UnmarshalDecode(decoder, &stated); err != nil {
		return err
	}
	if stated.Processes != nil {
		if r.Processes = *stated.Processes; r.Processes < 1 {
			return fieldFault{"processes", "must be at least 1"}
		}
	}
	if stated.MaxRunning != nil {
		if r.MaxRunning = *stated.MaxRunning; r.MaxRunning < 1 {
			return fieldFault{"max_running", "must be at least 1; for no cap give null, and to start nothing more set paused"}
		}
	}
	if stated.MaxFailures != nil {
		if r.MaxFailures = *stated.MaxFailures; r.MaxFailures < 1 {
			return fieldFault{"max_failures", "must be at least 1; for no bound give null"}
		}
	}
	if stated.Array != nil {
		if r.Array = *stated.Array; strings.TrimSpace(r.Array) == "" {
			return fieldFault{"array", "is empty: give indices such as 0-999, or null for a job that is no array"}
		}
	}
	if stated.TimeLimit != nil {
		if r.TimeLimit = *stated.TimeLimit; r.TimeLimit == 0 {
			return fieldFault{"time_limit", "must be more than 0; for the longest that the class allows, give null"}
		}
	}
	return nil
}

// fieldFault is a fault in one field of the object that has just been read.
type fieldFault struct{ field, message string }

func (f fieldFault) Error() string { return f.message }

// batch stops reading at the first item too many.
type batch[T any] struct{ items *[]T }

var errTooMany = errors.New("too many items")

func (b *batch[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if token, err := decoder.ReadToken(); err != nil {
		return err
	} else if token.Kind() != '[' {
		return errors.New("must be a list")
	}
	// Each item opens a brace, and most a second for their resources.
	items := make([]T, 0, min(bytes.Count(decoder.UnreadBuffer(), []byte{'{'}), client.MaxBatch))
	for decoder.PeekKind() != ']' {
		if len(items) == client.MaxBatch {
			return errTooMany
		}
		var item T
		items = append(items, item)
		if err := json.UnmarshalDecode(decoder, decoderFor(&items[len(items)-1])); err != nil {
			return err
		}
	}
	*b.items = items
	_, err := decoder.ReadToken()
	return err
}

func decodeProblem(data []byte, err error) *client.Problem {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		switch {
		case errors.Is(err, jsontext.ErrDuplicateName):
			return Invalid(fieldPath(syntax.JSONPointer), "is given twice: keep one")
		case errors.Is(err, io.ErrUnexpectedEOF):
			return Refuse(http.StatusBadRequest, "the body is not valid JSON: it ends too soon")
		}
		line := 1 + bytes.Count(data[:min(int(syntax.ByteOffset), len(data))], []byte{'\n'})
		return Refuse(http.StatusBadRequest, "the body is not valid JSON: at line %d, byte %d: %.200v", line, syntax.ByteOffset, syntax.Err)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return Refuse(http.StatusBadRequest, "the body is not valid JSON: %.200v", err)
	}
	pointer := semantic.JSONPointer
	if errors.Is(err, errTooMany) {
		list, _, _ := strings.Cut(fieldPath(pointer), "[")
		return TooMany(list)
	}
	message := semanticMessage(semantic)
	if fault, ok := errors.AsType[fieldFault](err); ok {
		pointer = pointer.AppendToken(fault.field)
	} else if fault, ok := errors.AsType[*quantity.Error](err); ok {
		if message = fault.Message; fault.Resource != "" {
			pointer = pointer.AppendToken(fault.Resource)
		}
	}
	if pointer == "" {
		message = "the body " + message
	}
	return Invalid(fieldPath(pointer), "%s", message)
}

func semanticMessage(fault *json.SemanticError) string {
	switch t := fault.GoType; {
	case errors.Is(fault.Err, json.ErrUnknownName):
		return "there is no such field" + Suggest(fault.JSONPointer.LastToken(), FieldNames(t))
	case t == reflect.TypeFor[time.Time]():
		return "must be a time such as 2030-01-31T18:00:00Z"
	case errors.Is(fault.Err, strconv.ErrRange):
		return "is too large"
	case fault.Err != nil && !errors.Is(fault.Err, strconv.ErrSyntax):
		return fault.Err.Error()
	default:
		return "must be " + kindName(t)
	}
}

func kindName(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string, in quotes"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list, in square brackets"
	case reflect.Struct, reflect.Map:
		return "an object"
	}
	return "a whole number, without quotes"
}

// FieldNames returns the names that a struct has in JSON.
func FieldNames(t reflect.Type) []string {
	var names []string
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			names = append(names, name)
		}
	}
	return names
}

// fieldPath spells /jobs/3/class as jobs[3].class.
func fieldPath(pointer jsontext.Pointer) string {
	var path strings.Builder
	for token := range pointer.Tokens() {
		if _, err := strconv.ParseUint(token, 10, 32); err == nil {
			path.WriteString("[" + token + "]")
		} else {
			fmt.Fprintf(&path, ".%s", strings.Trim(prose.Quote(token), `"`))
		}
	}
	return strings.TrimPrefix(path.String(), ".")
}
