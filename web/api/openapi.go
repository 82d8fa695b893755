package api

import (
	_ "embed"
	"net/http"

	"go.yaml.in/yaml/v3"
)

//go:embed openapi.yaml
var description []byte

func (a api) showDescription(http.ResponseWriter, *http.Request) (int, any, error) {
	var document map[string]any
	return http.StatusOK, &document, yaml.Unmarshal(description, &document)
}
