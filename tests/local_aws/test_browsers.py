"""What a browser does with a bucket: presigned URLs, forms, CORS and unsigned requests."""

from functools import cache
from urllib.parse import urlsplit
from xml.etree.ElementTree import fromstring

import pytest
from botocore.config import Config

from tests.harness import web
from tests.local_aws.support import REGION, document, fixtures, refusal, session, unique

server, local = fixtures()
ORIGIN = "https://shop.example"
VERSIONS = pytest.mark.parametrize("version", ["s3", "s3v4"])


@cache
def signer(url, version="s3v4", keys=("sandbox", "sandbox"), style="path"):
    config = Config(signature_version=version, s3={"addressing_style": style}, proxies={})
    key = {"aws_access_key_id": keys[0], "aws_secret_access_key": keys[1]}
    return session().client("s3", REGION, endpoint_url=url, config=config, **key)


def fetch(method, url, headers=None, **options):
    """Like a browser, it takes every name under `localhost` for this machine."""
    place = urlsplit(url)
    url = place._replace(netloc=f"127.0.0.1:{place.port}").geturl()
    headers = {"Host": place.netloc} | (headers or {})
    return web.request(method, url, headers=headers, redirect=False, **options)


def result(reply):
    """The status, and the error's code if there is one."""
    return (
        (reply.status, fromstring(reply.data).findtext("Code"))
        if reply.status >= 400
        else reply.status
    )


def submit(form, data=b"data", headers=None, **fields):
    fields = form["fields"] | fields | {"file": ("my photo.png", data)}
    return fetch("POST", form["url"], headers, fields=fields)


@pytest.fixture
def file(local):
    file = {"Bucket": local.bucket(), "Key": "in/a b+é"}
    local.s3.put_object(**file, Body=b"data")
    return file


def lift_blocks(local, bucket, **kept):
    local.s3.put_public_access_block(Bucket=bucket, PublicAccessBlockConfiguration=kept)


@VERSIONS
@pytest.mark.parametrize("style", ["path", "virtual"])
def test_a_presigned_url_is_good_for_one_request_until_it_expires(local, file, version, style):
    s3 = signer(local.url.replace("127.0.0.1", "localhost"), version, style=style)
    asked = file | {"ResponseContentDisposition": 'attachment; filename="a b"'}
    url = s3.generate_presigned_url("get_object", asked)
    assert (file["Bucket"] in urlsplit(url).netloc) == (style == "virtual")
    reply = fetch("GET", url)
    assert (reply.data, reply.headers["Content-Disposition"]) == (b"data", asked.popitem()[1])
    wrong = (403, "SignatureDoesNotMatch")
    assert result(fetch("GET", url.replace("in/a", "in/b"))) == result(fetch("PUT", url)) == wrong
    expired = s3.generate_presigned_url("get_object", file, ExpiresIn=0)
    assert result(fetch("GET", expired)) == (403, "AccessDenied")


@VERSIONS
def test_a_presigned_upload_must_send_the_headers_that_were_signed(local, file, version):
    asked = file | {"ContentType": "image/png"}
    url = signer(local.url, version).generate_presigned_url("put_object", asked)
    assert fetch("PUT", url, {"Content-Type": "text/html"}, body=b"new").status == 403
    assert fetch("PUT", url, {"Content-Type": "image/png", "x-amz-meta-a": "1"}).status == 403
    assert fetch("PUT", url, {"Content-Type": "image/png"}, body=b"new").status == 200
    assert local.s3.head_object(**file)["ContentType"] == "image/png"


def test_a_url_lasts_at_most_a_week(local, file):
    url = signer(local.url).generate_presigned_url("get_object", file, ExpiresIn=604_801)
    assert result(fetch("GET", url)) == (400, "AuthorizationQueryParametersError")


@pytest.mark.parametrize(("secret", "status"), [("mine", 403), ("unknown here", 404)])
def test_a_signature_is_compared_once_its_secret_is_known(local, file, secret, status):
    s3 = signer(local.url, keys=("mine", secret))
    s3.head_object(**file)
    url = s3.generate_presigned_url("get_object", file)
    assert [fetch("GET", one).status for one in (url, url.replace("in/a", "in/b"))] == [200, status]


def test_an_object_under_a_kms_key_needs_signature_version_4(local, file):
    local.s3.put_object(**file, Body=b"data", ServerSideEncryption="aws:kms")
    old, new = (
        signer(local.url, v).generate_presigned_url("get_object", file) for v in ("s3", "s3v4")
    )
    assert (result(fetch("GET", old)), fetch("GET", new).data) == (
        (400, "InvalidArgument"),
        b"data",
    )


@VERSIONS
def test_a_form_must_keep_to_its_policy(local, version):
    bucket, s3 = local.bucket(), signer(local.url, version)
    conditions = [["content-length-range", 2, 4], ["starts-with", "$Content-Type", "image/"]]
    png, denied = {"Content-Type": "image/png"}, (403, "AccessDenied")
    form = s3.generate_presigned_post(bucket, "in/${filename}", png, conditions)
    assert result(submit(form, b"large")) == (400, "EntityTooLarge")
    assert result(submit(form, b"s")) == (400, "EntityTooSmall")
    assert result(submit(form, key="out/a")) == denied
    assert result(submit(form, **{"Content-Type": "text/html"})) == denied
    assert result(submit(form, **{"x-amz-meta-extra": "1"})) == denied
    assert result(submit(form, policy="e30=")) == (403, "SignatureDoesNotMatch")
    assert result(submit(s3.generate_presigned_post(bucket, "a", ExpiresIn=-1))) == denied
    assert local.s3.list_objects_v2(Bucket=bucket)["KeyCount"] == 0
    assert submit(form, b"\r\n-\xff").status == 204
    stored = local.s3.get_object(Bucket=bucket, Key="in/my photo.png")
    assert (stored["Body"].read(), stored["ContentType"]) == (b"\r\n-\xff", "image/png")


def test_a_forms_text_cannot_become_a_header_of_its_own(local):
    bucket, fields = local.bucket(), {"x-amz-meta-note": "é\r\nSet-Cookie: a=1"}
    assert (
        submit(
            signer(local.url).generate_presigned_post(bucket, "a", fields, [dict(fields)])
        ).status
        == 204
    )
    note = "=?UTF-8?Q?=C3=A9__Set-Cookie:_a=3D1?="
    assert local.s3.head_object(Bucket=bucket, Key="a")["Metadata"] == {"note": note}


def test_a_form_chooses_its_answer(local):
    def answer(**fields):
        form = signer(local.url).generate_presigned_post(bucket, "a", fields, [dict(fields)])
        return submit(form)

    bucket = local.bucket()
    created = answer(success_action_status="201")
    assert (created.status, fromstring(created.data).findtext("Key")) == (201, "a")
    moved = answer(success_action_redirect=f"{ORIGIN}/done")
    assert moved.status == 303
    assert moved.headers["Location"].startswith(f"{ORIGIN}/done?bucket={bucket}&key=a&etag=")


def test_cors_rules_decide_preflights_and_mark_every_reply(local, file):
    def preflight(origin=ORIGIN, method="POST", headers="Content-Type"):
        asked = {"Access-Control-Request-Method": method, "Access-Control-Request-Headers": headers}
        return fetch("OPTIONS", form["url"], {"Origin": origin} | asked)

    form = signer(local.url).generate_presigned_post(file["Bucket"], "a")
    assert result(preflight()) == (403, "AccessForbidden")
    rule = {"AllowedOrigins": ["https://*.example"], "AllowedMethods": ["POST"]}
    rule |= {"AllowedHeaders": ["content-*"], "ExposeHeaders": ["ETag"]}
    local.s3.put_bucket_cors(Bucket=file["Bucket"], CORSConfiguration={"CORSRules": [rule]})
    assert preflight().headers["Access-Control-Allow-Headers"] == "content-type"
    others = preflight(origin="https://shop.test"), preflight(method="PUT"), preflight(headers="a")
    assert [reply.status for reply in others] == [403, 403, 403]
    for key, status in (("a", 204), ("b", 403)):
        reply = submit(form, headers={"Origin": ORIGIN}, key=key)
        assert (reply.status, reply.headers["Access-Control-Allow-Origin"]) == (status, ORIGIN)
        assert reply.headers["Access-Control-Expose-Headers"] == "ETag"
    assert "Access-Control-Allow-Origin" not in submit(form, headers={"Origin": "null"}).headers


def test_an_unsigned_request_gets_what_the_policy_gives_everyone(local):
    local.s3.create_bucket(Bucket=(bucket := f"www.{unique()}.example"))
    site = f"{local.url}/{bucket}"
    for key in ("index.html", "private/a"):
        local.s3.put_object(Bucket=bucket, Key=key, Body=b"page")
    assert result(fetch("GET", f"{site}/index.html")) == (403, "AccessDenied")
    lift_blocks(local, bucket, BlockPublicAcls=True)
    read = {"Principal": "*", "Action": "s3:GetObject"}
    allow = read | {"Effect": "Allow", "Resource": f"arn:aws:s3:::{bucket}/*"}
    deny = read | {"Effect": "Deny", "Resource": f"arn:aws:s3:::{bucket}/private/*"}
    local.s3.put_bucket_policy(Bucket=bucket, Policy=document(allow, deny))
    assert fetch("GET", f"{site}/index.html?v=2").data == b"page"
    denied = [
        ("GET", "/private/a"),
        ("GET", "/missing"),
        ("GET", ""),
        ("PUT", "/a"),
        ("DELETE", ""),
    ]
    assert {fetch(method, site + path).status for method, path in denied} == {403}
    assert submit({"url": site, "fields": {"key": "a"}}).status == 403
    lift_blocks(local, bucket, RestrictPublicBuckets=True)
    assert fetch("GET", f"{site}/index.html").status == 403


def test_a_public_acl_needs_acls_on_and_the_blocks_lifted(local):
    file = {"Bucket": unique(), "Key": "a"}
    local.s3.create_bucket(Bucket=file["Bucket"], ObjectOwnership="ObjectWriter")
    assert refusal(local.s3.put_object, **file, ACL="public-read") == "AccessDenied"
    lift_blocks(local, file["Bucket"], BlockPublicPolicy=True)
    local.s3.put_object(**file, ACL="public-read")
    assert fetch("GET", f"{local.url}/{file['Bucket']}/a").status == 200
    lift_blocks(local, file["Bucket"], IgnorePublicAcls=True)
    assert fetch("GET", f"{local.url}/{file['Bucket']}/a").status == 403


@pytest.mark.parametrize("host", ["localhost", "s3.localhost", "s3.eu-west-1.localhost", "aws"])
def test_the_bucket_may_be_in_the_host_name(local, file, host):
    s3 = signer(f"http://{host}:{urlsplit(local.url).port}", style="virtual")
    assert fetch("GET", s3.generate_presigned_url("get_object", file)).data == b"data"
    assert submit(s3.generate_presigned_post(file["Bucket"], "posted")).status == 204
    listing = fetch("GET", s3.generate_presigned_url("list_objects_v2", {"Bucket": file["Bucket"]}))
    assert b"<Key>posted</Key>" in listing.data
