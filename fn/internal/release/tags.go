package release

import "strings"

// HasTagSuffix spans the releases whose images come on several base systems, which end their tags.
var HasTagSuffix = From("26.1.0")

const huaweiRegistry = "swr.cn-south-1.myhuaweicloud.com/"

// TagSuffix returns what images.os adds to a release's default tags.
func TagSuffix(v Version, os string, volcano bool) string {
	switch {
	case os == "" || !HasTagSuffix.Has(v):
		return ""
	case volcano && strings.HasPrefix(os, "ubuntu"):
		return "-alpinelatest" // Volcano has no image on Ubuntu.
	}
	return "-" + os
}

// LacksTagSuffix reports whether an image is from Huawei's registry, and has a bare tag that the registry does not.
func LacksTagSuffix(image, tag string, v Version) bool {
	return strings.HasPrefix(image, huaweiRegistry) && HasTagSuffix.Has(v) && strings.HasSuffix(tag, v.String())
}
