package script

import (
	"path"
	"strings"
)

// usualTypes is fixed here because package mime would ask the machine, and
// would add character sets.
var usualTypes = map[string]string{
	"atom": "application/atom+xml", "avif": "image/avif", "bin": "application/octet-stream",
	"crt": "application/x-x509-ca-cert", "css": "text/css", "der": "application/x-x509-ca-cert",
	"gif": "image/gif", "htm": "text/html", "html": "text/html", "ico": "image/x-icon",
	"jpeg": "image/jpeg", "jpg": "image/jpeg", "js": "application/javascript", "json": "application/json",
	"m3u8": "application/vnd.apple.mpegurl", "pdf": "application/pdf", "pem": "application/x-x509-ca-cert",
	"png": "image/png", "rss": "application/rss+xml", "shtml": "text/html", "svg": "image/svg+xml",
	"txt": "text/plain", "wasm": "application/wasm", "webp": "image/webp", "woff": "font/woff",
	"woff2": "font/woff2", "xhtml": "application/xhtml+xml", "xml": "text/xml", "zip": "application/zip",
}

func (r *Reply) contentType(requestPath []byte) string {
	types := r.Types
	if types == nil {
		types = usualTypes
	}
	extension := strings.TrimPrefix(path.Ext(string(requestPath)), ".")
	if contentType, known := types[strings.ToLower(extension)]; known {
		return contentType
	}
	return r.DefaultType
}
