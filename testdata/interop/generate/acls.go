package generate

import (
	"fmt"
	"strings"
)

// With ACLs, alice sends all the requests whose outcome the generator need not know. Every ACL and filter names a
// resource of its own run, since one on the cluster or on "*" would reach the other runs.
const aclPreamble = `users alice
set authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer super.users=User:admin
login main alice
login q2 alice
`

// grantMost lets alice start with all rights on most kinds of resource, so that her requests get somewhere.
func (g *generator) grantMost() {
	var creations []string
	for _, kind := range []string{"TOPIC", "GROUP", "TRANSACTIONAL_ID"} {
		creations = append(creations, fmt.Sprintf("{ResourceType=%s ResourceName=~ ResourcePatternType=PREFIXED Principal=User:alice Host=* Operation=%s PermissionType=ALLOW}",
			kind, g.pick("ALL", "ALL", "ALL", "READ", "WRITE", "DESCRIBE")))
	}
	g.emit("CreateACLs on=admin Creations=[%s]", strings.Join(creations, " "))
}

func (g *generator) resource() string {
	switch g.IntN(5) {
	case 0, 1:
		return "ResourceType=GROUP ResourceName=" + g.pick("~g", "~k", "~o", "~s", "~q", "~h", "~z", "~nogroup", "~")
	case 2:
		return "ResourceType=TRANSACTIONAL_ID ResourceName=" + g.pick("~x", "~x", "~y", "~")
	}
	return "ResourceType=TOPIC ResourceName=" + g.pick("~a", "~a", "~b", "~c", "~missing", "~stateful", "~changelog", "~")
}

func (g *generator) operation() string {
	return g.pick("ALL", "ALL", "READ", "READ", "WRITE", "WRITE", "DESCRIBE", "DESCRIBE", "CREATE", "DELETE", "ALTER", "DESCRIBE_CONFIGS", "ALTER_CONFIGS")
}

func (g *generator) aclFilter() string {
	return fmt.Sprintf("%s ResourcePatternType=%s Principal=%s Host=%s Operation=%s PermissionType=%s", g.resource(),
		g.pick("ANY", "ANY", "MATCH", "LITERAL", "PREFIXED"), g.usually("null", "User:alice", "User:*"), g.usually("null", "*", "127.0.0.1"),
		g.pick("ANY", "ANY", g.operation()), g.pick("ANY", "DENY", "DENY", "ALLOW"))
}

func (g *generator) aclStep() {
	switch who, version := g.usually("admin", "main"), g.between(1, 3); g.IntN(12) {
	case 0, 1, 2:
		g.emit("CreateACLs v%d on=%s Creations=%s", version, who, g.several(3, g.resource, func(resource string) string {
			return fmt.Sprintf("{%s ResourcePatternType=%s Principal=%s Host=%s Operation=%s PermissionType=%s}", resource, g.pick("LITERAL", "LITERAL", "PREFIXED"),
				g.usually("User:alice", "User:*", "User:bob", "alice"), g.usually("*", "127.0.0.1", "10.0.0.1"), g.operation(), g.pick("ALLOW", "ALLOW", "DENY"))
		}))
	case 3, 4:
		g.emit("DeleteACLs v%d on=%s Filters=%s", version, who, g.several(3, g.aclFilter, func(filter string) string { return "{" + filter + "}" }))
	case 5, 6, 7:
		g.emit("DescribeACLs v%d on=%s %s", version, who, g.aclFilter())
	case 8, 9:
		g.emit("Metadata v%d Topics=%s IncludeTopicAuthorizedOperations=true IncludeClusterAuthorizedOperations=true", g.between(8, 13), g.topicList())
	case 10:
		g.emit("FindCoordinator v%d CoordinatorType=%d CoordinatorKey=%s", g.between(0, 6), g.IntN(2), g.pick("~g", "~k", "~x"))
	default:
		g.emit("DescribeTopicPartitions Topic=%s", g.topic()) // one, since Kafka lists those that it denies in hash order
	}
}
