// Renders templates with text/template, for the test that holds keyq's against it.
//
// Standard input is {"object": ..., "templates": [...]}. Standard output is a list with each
// template's text, or null if it fails.
package main

import (
	"encoding/json"
	"log"
	"os"
	"strings"
	"text/template"
)

// typed makes whole numbers ints, as Kubernetes' own decoder does.
func typed(value any) any {
	switch value := value.(type) {
	case float64:
		if value == float64(int(value)) {
			return int(value)
		}
	case []any:
		for i := range value {
			value[i] = typed(value[i])
		}
	case map[string]any:
		for key := range value {
			value[key] = typed(value[key])
		}
	}
	return value
}

func main() {
	var input struct {
		Object    any
		Templates []string
	}
	if err := json.NewDecoder(os.Stdin).Decode(&input); err != nil {
		log.Fatal(err)
	}
	object := typed(input.Object)
	answers := make([]any, len(input.Templates))
	for i, source := range input.Templates {
		var out strings.Builder
		parsed, err := template.New("").Parse(source)
		if err == nil && parsed.Execute(&out, object) == nil {
			answers[i] = out.String()
		}
	}
	if err := json.NewEncoder(os.Stdout).Encode(answers); err != nil {
		log.Fatal(err)
	}
}
