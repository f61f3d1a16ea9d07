package ruleset

import "strings"

// role is the place of a directive in the compiled set.
type role int

const (
	unsupported role = iota
	setting
	rule
	update
	removal
	// idle directives are accepted with a remark.
	idle
)

type directive struct {
	role role
	// remark says why an idle directive is not needed, or what is lost.
	remark string
}

// directives lists all that may be used, in lower case. What is not here never reaches Coraza.
var directives = func() map[string]directive {
	all := map[string]directive{}
	add := func(d directive, names string) {
		for name := range strings.FieldsSeq(strings.ToLower(names)) {
			all[name] = d
		}
	}
	add(directive{role: setting}, `SecRuleEngine SecDefaultAction SecArgumentsLimit SecComponentSignature SecWebAppId
		SecRequestBodyAccess SecRequestBodyLimit SecRequestBodyLimitAction SecRequestBodyJsonDepthLimit
		SecResponseBodyAccess SecResponseBodyLimit SecResponseBodyLimitAction SecResponseBodyMimeType SecResponseBodyMimeTypesClear
		SecAuditEngine SecAuditLog SecAuditLogParts SecAuditLogRelevantStatus SecAuditLogFormat`)
	add(directive{role: rule}, `SecRule SecAction SecMarker`)
	add(directive{role: update}, `SecRuleUpdateTargetById SecRuleUpdateTargetByTag SecRuleUpdateActionById`)
	add(directive{role: removal}, `SecRuleRemoveById SecRuleRemoveByTag SecRuleRemoveByMsg`)
	add(directive{idle, "the audit log is one stream, to /dev/stdout or /dev/stderr"},
		`SecAuditLogType SecAuditLog2 SecAuditLogStorageDir SecAuditLogDirMode SecAuditLogFileMode`)
	add(directive{idle, "there is no debug log, and rules that match are in the proxy's log"}, `SecDebugLog SecDebugLogLevel`)
	add(directive{idle, "rules keep no files"},
		`SecTmpDir SecDataDir SecUploadDir SecUploadKeepFiles SecUploadFileMode SecUploadFileLimit SecTmpSaveUploadedFiles SecCollectionTimeout`)
	add(directive{idle, "patterns run in linear time, or under a time limit"}, `SecPcreMatchLimit SecPcreMatchLimitRecursion`)
	add(directive{idle, "SecRequestBodyLimit is the one limit on bodies"}, `SecRequestBodyNoFilesLimit SecRequestBodyInMemoryLimit`)
	add(directive{idle, "requests are parsed in the standard way"}, `SecArgumentSeparator SecCookieFormat SecUnicodeMapFile SecXmlExternalEntity`)
	add(directive{idle, "nothing is reported to ModSecurity's makers"}, `SecStatusEngine`)
	add(directive{idle, "the WAF does not set the Server header"}, `SecServerSignature`)
	return all
}()
