package fakeaws

import (
	"crypto/rand"
	"encoding/json"
	"encoding/xml"
	"net/http"
)

// The services, as a request's signature names them.
const (
	serviceEC2 = "ec2"
	serviceSTS = "sts"
	serviceSSM = "ssm"
)

type apiError struct {
	status  int
	code    string
	message string
}

func badRequest(code, message string) *apiError {
	return &apiError{http.StatusBadRequest, code, message}
}

type ec2Error struct {
	XMLName   xml.Name `xml:"Response"`
	Code      string   `xml:"Errors>Error>Code"`
	Message   string   `xml:"Errors>Error>Message"`
	RequestID string   `xml:"RequestID"`
}

type stsError struct {
	XMLName   xml.Name `xml:"ErrorResponse"`
	Code      string   `xml:"Error>Code"`
	Message   string   `xml:"Error>Message"`
	RequestID string   `xml:"RequestId"`
}

type ssmError struct {
	Code    string `json:"__type"`
	Message string `json:"message"`
}

// writeError gives each error a new request ID, as AWS does, so that no two error texts are equal.
func writeError(w http.ResponseWriter, service string, e *apiError) {
	id := rand.Text()
	switch service {
	case serviceEC2:
		writeReply(w, service, e.status, id, ec2Error{Code: e.code, Message: e.message, RequestID: id})
	case serviceSSM:
		writeReply(w, service, e.status, id, ssmError{Code: e.code, Message: e.message})
	default:
		writeReply(w, service, e.status, id, stsError{Code: e.code, Message: e.message, RequestID: id})
	}
}

func writeReply(w http.ResponseWriter, service string, status int, requestID string, reply any) {
	marshal, contentType := xml.Marshal, "text/xml"
	if service == serviceSSM {
		marshal, contentType = json.Marshal, "application/x-amz-json-1.1"
	}
	body, err := marshal(reply)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("X-Amzn-Requestid", requestID)
	w.WriteHeader(status)
	_, _ = w.Write(body) // It fails only if the caller has gone.
}
