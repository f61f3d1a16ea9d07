package manifest

import (
	"encoding/base64"
	"encoding/json"
	"math"
	"reflect"
	"strconv"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

var bytesType = reflect.TypeFor[[]byte]()

// selfDecoding are the structs that are written as one scalar.
var selfDecoding = map[reflect.Type]struct {
	takesNumber  bool
	message, fix string
}{
	reflect.TypeFor[metav1.Time]():        {false, "is not a time", "write it like 2026-01-31T12:00:00Z"},
	reflect.TypeFor[metav1.Duration]():    {false, "is not a duration", "write it like 30s or 1h30m"},
	reflect.TypeFor[intstr.IntOrString](): {true, "is neither a name nor a whole number in range", "correct it"},
	reflect.TypeFor[resource.Quantity]():  {true, "is not a quantity", "write it like 512Ki or 10Mi"},
}

// shapeFor returns the shape that a value takes; got, if it takes several and that is one.
func shapeFor(target reflect.Value, got shape) shape {
	scalar, selfDecodes := selfDecoding[target.Type()]
	switch {
	case scalar.takesNumber && got == shapeNumber, target.CanInt(), target.CanUint():
		return shapeNumber
	case selfDecodes, target.Kind() == reflect.String, target.Type() == bytesType:
		return shapeText
	case target.Kind() == reflect.Bool:
		return shapeBoolean
	case target.Kind() == reflect.Slice:
		return shapeList
	}
	return shapeMapping
}

// decodeScalar never quotes the value in its complaint, since it may be a Secret's.
func decodeScalar(node *yaml.Node, got shape, target reflect.Value) (message, fix string) {
	var number float64
	text := node.Value
	switch {
	case got == shapeBoolean && node.Decode(target.Addr().Interface()) != nil:
		return "is not a boolean", "write true or false"
	case got == shapeBoolean:
		return "", ""
	case got == shapeNumber && node.Decode(&number) != nil, node.Tag == "!!binary" && node.Decode(&text) != nil:
		return "is not what its tag says", "remove the tag"
	}
	if scalar, selfDecodes := selfDecoding[target.Type()]; selfDecodes {
		encoded, _ := json.Marshal(text) // Text always has an encoding.
		if got == shapeNumber {
			encoded = strconv.AppendFloat(nil, number, 'f', -1, 64)
		}
		if json.Unmarshal(encoded, target.Addr().Interface()) != nil {
			return scalar.message, scalar.fix
		}
		return "", ""
	}
	switch {
	case got == shapeNumber && !setNumber(target, number):
		return "is not a whole number within the field's range", "correct it"
	case target.Type() == bytesType:
		data, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return "is not valid base64", "encode it, or move a Secret's plain text to stringData"
		}
		target.SetBytes(data)
	case got == shapeText:
		target.SetString(text)
	}
	return "", ""
}

func setNumber(target reflect.Value, number float64) bool {
	const exact = 1 << 53
	switch {
	case number != math.Trunc(number) || math.Abs(number) > exact:
		return false
	case target.CanInt() && !target.OverflowInt(int64(number)):
		target.SetInt(int64(number))
	case target.CanUint() && number >= 0 && !target.OverflowUint(uint64(number)):
		target.SetUint(uint64(number))
	default:
		return false
	}
	return true
}
