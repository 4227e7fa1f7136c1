package connect

import (
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	_ "github.com/apache/spark-connect-go/spark/client/base" // it registers the messages
)

// A message is read by the names of its fields.
type message struct{ protoreflect.Message }

func newMessage(name string) message {
	kind, _ := protoregistry.GlobalTypes.FindMessageByName(protoreflect.FullName("spark.connect." + name)) // the names are ours
	return message{kind.New()}
}

func (m message) get(field protoreflect.Name) protoreflect.Value {
	return m.Get(m.Descriptor().Fields().ByName(field))
}

func (m message) child(path ...protoreflect.Name) message {
	for _, field := range path {
		m = message{m.get(field).Message()}
	}
	return m
}

func (m message) children(field protoreflect.Name) (all []message) {
	for i, list := 0, m.get(field).List(); i < list.Len(); i++ {
		all = append(all, message{list.Get(i).Message()})
	}
	return all
}
