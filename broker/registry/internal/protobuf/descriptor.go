package protobuf

// The numbers of the fields of google/protobuf/descriptor.proto. Every declaration has its name in field 1.
const (
	declarationName = 1

	filePackage       = 2
	fileImports       = 3
	fileMessages      = 4
	fileEnums         = 5
	fileServices      = 6
	fileExtensions    = 7
	fileOptions       = 8
	filePublicImports = 10
	fileWeakImports   = 11
	fileSyntax        = 12

	messageFields          = 2
	messageMessages        = 3
	messageEnums           = 4
	messageExtensionRanges = 5
	messageExtensions      = 6
	messageOptions         = 7
	messageOneofs          = 8
	messageReservedRanges  = 9
	messageReservedNames   = 10

	rangeStart   = 1
	rangeEnd     = 2 // inclusive in an enum, and exclusive in a message
	rangeOptions = 3

	fieldExtendee       = 2
	fieldNumber         = 3
	fieldLabel          = 4
	fieldType           = 5
	fieldTypeName       = 6
	fieldDefault        = 7
	fieldOptions        = 8
	fieldOneof          = 9
	fieldJSONName       = 10
	fieldProto3Optional = 17

	oneofOptions = 2

	enumConstants      = 2
	enumOptions        = 3
	enumReservedRanges = 4
	enumReservedNames  = 5

	constantNumber  = 2
	constantOptions = 3

	serviceMethods = 2
	serviceOptions = 3

	methodInput        = 2
	methodOutput       = 3
	methodOptions      = 4
	methodStreamInput  = 5
	methodStreamOutput = 6
)

// labels are the labels of fields, by their number in a descriptor.
var labels = [...]string{1: "optional", 2: "required", 3: "repeated"}
