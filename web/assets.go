package web

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"mime"
	"path"
	"sync"
)

//go:embed static
var staticFiles embed.FS

// staticVersion names this build's static files in their URLs, so that browsers may keep them for ever.
var staticVersion = sync.OnceValue(func() string {
	sum := sha256.New()
	names, _ := fs.Glob(staticFiles, "static/*") // embedded files cannot fail to be read
	for _, name := range names {
		content, _ := staticFiles.ReadFile(name)
		sum.Write(content)
	}
	return hex.EncodeToString(sum.Sum(nil)[:6])
})

func assetURL(name string) string { return path.Join("/static", staticVersion(), name) }

func (*site) asset(v *visit) (answer, error) {
	name := v.PathValue("name")
	content, err := staticFiles.ReadFile("static/" + name)
	if err != nil {
		return nil, missing("there is no such file")
	}
	if v.PathValue("version") == staticVersion() {
		v.writer.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	return file{kind: mime.TypeByExtension(path.Ext(name)), content: content}, nil
}
