// Package datashim installs Datashim, which lets pods mount S3 buckets by name.
package datashim
