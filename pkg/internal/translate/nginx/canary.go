package nginx

import (
	"strconv"

	"lintel.dev/lintel/pkg/internal/translate"
)

var canaryFeature = feature{
	title: "Canaries",
}

func isCanary(object translate.Object, flags *translate.Options) bool {
	canary, _ := strconv.ParseBool(object.GetAnnotations()[flags.AnnotationsPrefix+"/canary"])
	return canary
}
