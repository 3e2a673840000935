package protobuf

// The numbers of confluent/meta.proto.
const (
	metaExtension = 1088

	metaDoc    = 1
	metaParams = 2
	metaTags   = 3
	metaRules  = 4

	entryKey   = 1
	entryValue = 2
)

// ruleFields are the fields of a confluent.Rule, numbered from 1.
var ruleFields = [...]string{"name", "doc", "expr", "sql"}

func readMeta(d wireFields) value {
	meta := newMap()
	setList := func(key string, items []value) {
		if len(items) > 0 {
			meta.entries.set(key, value{kind: listValue, items: items})
		}
	}
	if doc := d.text(metaDoc); doc != "" {
		meta.entries.set("doc", textValue(doc))
	}
	params := newMap().entries
	for _, entry := range d.messages(metaParams) {
		params.set(entry.text(entryKey), textValue(entry.text(entryValue)))
	}
	setList("params", mapEach(params.keys, func(key string) value {
		entry := newMap()
		if key == "precision" || key == "scale" { // these two are printed with the value first
			entry.entries.set("value", params.values[key])
		}
		entry.entries.set("key", textValue(key))
		entry.entries.set("value", params.values[key])
		return entry
	}))
	setList("tags", mapEach(d.texts(metaTags), textValue))
	var rules []value
	for _, d := range d.messages(metaRules) {
		rule := newMap()
		for i, name := range ruleFields {
			if text := d.text(int32(i + 1)); text != "" {
				rule.entries.set(name, textValue(text))
			}
		}
		if len(rule.entries.keys) > 0 {
			rules = append(rules, rule)
		}
	}
	setList("rules", rules)
	return meta
}

// member gives the value of a key of metadata, which must be a map.
func member(v value, key string) (value, bool) {
	if v.kind != mapValue {
		refuse("Confluent's metadata must be a map, in which %s is a key", key)
	}
	found, ok := v.entries.values[key]
	return found, ok
}

func members(v value, key string) []value {
	if found, ok := member(v, key); ok {
		return found.list()
	}
	return nil
}

func mustText(v value, key string) string {
	if v.kind != stringValue {
		refuse("%s in Confluent's metadata must be a string", key)
	}
	return v.text
}

func memberText(v value, key string, required bool) string {
	found, ok := member(v, key)
	if !ok && required {
		refuse("a parameter in Confluent's metadata has no %s", key)
	}
	return mustText(found, key)
}

func writeMeta(meta value) (out encoded, present bool) {
	out.addNonEmpty(metaDoc, []byte(memberText(meta, "doc", false)))
	params := newMap().entries
	for _, entry := range members(meta, "params") {
		params.set(memberText(entry, "key", true), textValue(memberText(entry, "value", true)))
	}
	for _, key := range params.keys {
		var entry encoded
		entry.addText(entryKey, key)
		entry.addText(entryValue, params.values[key].text)
		out.addBytes(metaParams, entry)
	}
	for _, tag := range members(meta, "tags") {
		out.addText(metaTags, mustText(tag, "tags"))
	}
	rules := members(meta, "rules")
	for _, r := range rules {
		var rule encoded
		for i, name := range ruleFields {
			rule.addNonEmpty(int32(i+1), []byte(memberText(r, name, false)))
		}
		out.addNonEmpty(metaRules, rule)
	}
	_, hasDoc := member(meta, "doc")
	return out, hasDoc || len(out) > 0 || len(rules) > 0
}
