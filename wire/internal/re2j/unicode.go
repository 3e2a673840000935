package re2j

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"unicode"
)

// unicodeClasses holds the names that may follow \p: the categories and scripts of Unicode 6.0, in exactly this case.
var unicodeClasses = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{}
	for name := range strings.FieldsSeq(`Any Unknown
		C Cc Cf Co Cs L Ll Lm Lo Lt Lu M Mc Me Mn N Nd Nl No P Pc Pd Pe Pf Pi Po Ps S Sc Sk Sm So Z Zl Zp Zs
		Arabic Armenian Avestan Balinese Bamum Batak Bengali Bopomofo Brahmi Braille Buginese Buhid Canadian_Aboriginal
		Carian Cham Cherokee Common Coptic Cuneiform Cypriot Cyrillic Deseret Devanagari Egyptian_Hieroglyphs Ethiopic
		Georgian Glagolitic Gothic Greek Gujarati Gurmukhi Han Hangul Hanunoo Hebrew Hiragana Imperial_Aramaic Inherited
		Inscriptional_Pahlavi Inscriptional_Parthian Javanese Kaithi Kannada Katakana Kayah_Li Kharoshthi Khmer Lao Latin
		Lepcha Limbu Linear_B Lisu Lycian Lydian Malayalam Mandaic Meetei_Mayek Mongolian Myanmar New_Tai_Lue Nko Ogham
		Ol_Chiki Old_Italic Old_Persian Old_South_Arabian Old_Turkic Oriya Osmanya Phags_Pa Phoenician Rejang Runic
		Samaritan Saurashtra Shavian Sinhala Sundanese Syloti_Nagri Syriac Tagalog Tagbanwa Tai_Le Tai_Tham Tai_Viet Tamil
		Telugu Thaana Thai Tibetan Tifinagh Ugaritic Vai Yi`) {
		names[name] = true
	}
	return names
})

// unknownScript is that of characters with no other. The private ones stand for them here.
const unknownScript = "Unknown"

// scriptRanges writes a script's characters, or all the others, as the inside of a class.
func scriptRanges(name string, negated bool) string {
	var inside, outside []byte
	var next uint32
	table := cmp.Or(unicode.Scripts[name], unicode.Co)
	add := func(low, high, stride uint32) {
		for ; low <= high; low += stride {
			last := low
			if stride == 1 {
				last = high
			}
			inside = fmt.Appendf(inside, `\x{%x}-\x{%x}`, low, last)
			if next < low {
				outside = fmt.Appendf(outside, `\x{%x}-\x{%x}`, next, low-1)
			}
			low, next = last, last+1
		}
	}
	for _, r := range table.R16 {
		add(uint32(r.Lo), uint32(r.Hi), uint32(r.Stride))
	}
	for _, r := range table.R32 {
		add(r.Lo, r.Hi, r.Stride)
	}
	if negated {
		return fmt.Sprintf(`%s\x{%x}-\x{%x}`, outside, next, unicode.MaxRune)
	}
	return string(inside)
}
