package bucket

import "testing"

func TestTheHostGivesTheEndpointRegionAndStyle(t *testing.T) {
	for parameters, want := range map[string]location{
		"oss-cn-hangzhou.aliyuncs.com":                            {endpoint: "https://oss-cn-hangzhou.aliyuncs.com", region: "cn-hangzhou"},
		"oss-eu-central-1-internal.aliyuncs.com":                  {endpoint: "https://oss-eu-central-1-internal.aliyuncs.com", region: "eu-central-1"},
		"s3.eu-west-2.amazonaws.com":                              {endpoint: "https://s3.eu-west-2.amazonaws.com", region: "eu-west-2"},
		"store.example&s3_region=own&addressing_model=path_style": {endpoint: "https://store.example", region: "own", pathStyle: true},
		"http://localhost:9000":                                   {endpoint: "http://localhost:9000", pathStyle: true},
	} {
		want.scheme, want.bucket, want.key, want.id, want.secret = "s3", "b", "a%20?.csv", "i", "k%2F/+="
		if got, err := parse("s3://b/a%20?.csv?access_id=i&access_key=k%2F/+=&host=" + parameters); err != nil || *got != want {
			t.Errorf("%s gives %+v, %v", parameters, got, err)
		}
	}
}
