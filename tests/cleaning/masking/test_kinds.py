"""Each kind but names: what goes, and what looks alike and stays."""

import pytest

from coarsen.cleaning.masking.masker import Masker
from coarsen.core.report import Report
from coarsen.core.settings import Settings
from tests.cleaning.masking.helpers import batch_of, check, invented, texts_of

KEY_LINE = "MIIEvQ" + "AbCd9+Ef" * 7 + "xy"
BEGIN, END = (f"-----{word} RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))

EMAILS_AND_IPS = """
mail «email:Ann.Lee+x@mail.example.co.uk».
(«email:o'neil@example.org»), '«email:bo@example.org»'
write to...«email:josé@exämple.de»: now
mailto:«email:ann@example.org»?x http://a.org/?to=«email:ann%40example.org»
it is «email:zorb at example dot org» or «email:bo[at]example.org»
«email:k1x (at) example (dot) co (dot) uk»
«ip:91.189.88.31», «ip:8.8.8.8». [«ip:5.9.120.4»]:22 ping «ip:3.5.7.9»
http://«ip:4.3.2.9»/x ssh root@«ip:66.75.232.175»
«ip:2a00:1450:4009:81f::200e»: down, [«ip:2606:4700::1111»]:53
from c-«ip:84-17-52-9».dsl.example.net, on«ip:84.17.52.9»
"""
PHONES = """
«phone:+44 20 7946 0958» or «phone:+1 (415) 555-0132».
«phone:(415) 555-0132», «phone:415.555.0132» («phone:1-800-555-0199»)
call «phone:020 7946 0958» 24 hours a day
my phone is «phone:4155550132»
«phone:+14155550132» «phone:+14155550133» «phone:415-555-0132» «phone:415-555-0133»
please ring me on«phone:415-555-0132» tonight
«phone:415-555-0132»or«phone:+442079460958»thanks, tel«phone:4155550133»
our desk is on «phone:415-555-0177x204», or «phone:(415) 555-0178 ext. 12»
Account: «phone:+44 20 7946 0958», or 14110 «phone:(415) 555-0132»
Invoice: «phone:415-555-0134», Ref: «phone:415-555-0132», ID «phone:020 7946 0958»
room 12 «phone:415 555 0132» 9am, 2017 «phone:07911 123456»
«phone:+44 (0)20 7946 0958», «phone:(+234) 70 94250 556», «phone:0044 20 7946 0958»
«phone:415-555-0132»/«phone:415-555-0133»,«phone:415-555-0134»
Tel.: «phone:030 901820», «phone:01 99 00 12 34»
«phone:4155550132» is my cell
«phone:4155550132»
call «phone:555-0132» or «phone:1-800-FLOWERS»
contact «phone:03331 031 031» option 1
tel.«phone:020 7946 0958ext12», sorry...«phone:415-555-0132» or mobile-«phone:07911 123456»
ring «phone:0161 496 0123»/«phone:0161 496 0124»
"""
CARDS = """
«card:4111 1111 1111 1111» 12/29, «card:5555-5555-5555-4444»
«card:378282246310005» and «card:3782 822463 10005»
paid with«card:4111111111111111»today, 2017 «card:6011 1111 1111 1117»
my card number is «card:4111 1111 1111 1112», cvv «card:123»
the Visa ending in «card:4242», «card:**** **** **** 1881»
«card:GB82 WEST 1234 5698 7654 32» FOR RENT, «card:de89370400440532013000» please
IBAN: «card:GB82 WEST 1234 5698 7654 33»
«card:536-22-8726», and her SSN is «card:536228727»
"""
ADDRESSES = """
to «address:42 Larch Street»?
at «address:193 W 237th St, Bronx, NY 10463» is where
«address:Flat 3, 12a Old Kent Road, London SE1 4YB». Thanks
«address:1600 Pennsylvania Ave NW» and «address:975 Sunset Drive, Suite 217»
i live at «address:7 larch close», by «address:221b baker street»
«address:PO Box 1234, Austin, TX 78750-1234»
«address:8841 Tamsin Hollow Apt. 4, Port Ewen, NY 12466»
my address is «address:12 The Maltings», postcode «address:cb2 1tn»
'address': '«address:4 Kirkgate»', or «address:9 St James' Road»
«address:Lindenstraße 12, 10969 Berlin» or «address:12 rue de la Paix» or «address:Via Roma 5»
to «address:Am Markt 12, 28195 Bremen» or «address:Karl-Marx-Allee 7-9, 10178 Berlin». Thanks
«address:3 place Bellecour, 69002 Lyon» and «address:ul. Marszałkowska 10/12, 00-590 Warszawa»
«address:12 Queen Street, Auckland 1010» or «address:5 Main Street, Ballina, Co. Mayo, F26 X2R4»
"""
ACCOUNTS = """
Is that order «account:114-5550192-7734410»?
Order# «account:3632693-6196346». Booking ref «account:MP79V2» and «account:QMAS91», then
my confirmation code is «account:HXQZTB»
account no. «account:12345678» sort code «account:20-45-77»
tracking number: «account:1Z 999 AA1 01 2345 6784» 3 days late
my order is late, the number is «account:7734410»
«account:55501927» is my account number
case ID is «account:PP-006-234-348-863», {"orderId": "«account:A-10442»"}
**Reservation ID:** «account:ZFA04Y»
my username is «account:zorblat» and my password is «account:sunshine».
user ID is «account:mia_li_3668». Gamertag: «account:xXSn1perXx»
password: «account:Tr0ub4dor&3!» DB_PASSWORD=«account:hunter2» password = "«account:two words»"
confirmation #«account:HX7Z2», order #«account:AB1234». «account:hunter22» is my password
login: «account:jsmith» pass: «account:hunter2»
/msg nickserv identify «account:s3same»
mysql -u root -p«account:hunter2» shop; the PIN is «account:4821»
<password>«account:Tr0ub4dor3»</password>
"""
SECRETS = """
id=«secret:AKIA{U16}» «secret:ghp_{a36}».
Bearer «secret:eyJ{a20}.eyJ{a30}.{w43}»
authorization:   bearer   «secret:{a20}%2F{a10}%3D» ok
Authorization: Basic «secret:dXNlcjpodW50ZXIy»
AWS_SECRET_ACCESS_KEY  =  "«secret:{a20}/{a19}»"
AWS_SECRET_ACCESS_KEY=«secret:{a40}»
{"SecretAccessKey": "«secret:{a20}+{a19}»", "x": 1} aws_session_token=«secret:{a300}==»
my api key is «secret:{h32}», X-Api-Key: «secret:{h8}-{h4}-{h4}-{h4}-{h12}»
https://x.example.org/a?sv=2020&sig=«secret:{a20}%2B{a22}%3D»&se=1
AccountName=shop;AccountKey=«secret:{a40}/{a45}==»;Endpoint=core
https://hooks.slack.com/services/«secret:T{U8}/B{U8}/{a24}»
ftp://«secret:ann:p@ss»@example.org/x redis://«secret::hunter2»@10.0.0.1
curl -s -u «secret:zorb:hunter2» https://example.org
"""
KEYS = """
ASIA{U16} ABIA{U16} gho_{a36} github_pat_{a22}_{a59} glpat-{w20} glpat-{w40}.01.{h9} gldt-{w20}
glrt-{w20} glptt-{h40} GR1348941{w20} glcbt-64_{w20} xoxb-{d12}-{d12}-{a24} xoxe.xoxp-1-{U164}
xoxe-1-{U146} xoxc-{d12}-{h64} xoxd-{a40}%2F{a40}%3D xapp-1-A{U10}-{d13}-{h64} sk-{a48}
sk-proj-{w156} sk-ant-api03-{w93}AA sk-or-v1-{h64} sk_live_{a24} rk_prod_{a99} whsec_{a32} AIza{w35}
ya29.{w150} GOCSPX-{w28} 1//0{w100} hf_{l34} api_org_{l34} npm_{a36} pypi-AgEIcHlwaS5vcmc{w80}
SG.{w22}.{w43} SK{h32} dop_v1_{h64} dapi{h32} shpat_{h32} lin_api_{a40} {d10}:AA{w33}
M{a23}.{a6}.{w38} {a3}8Q~{w34} gsk_{a52} hvs.{w95} AGE-SECRET-KEY-1{U58} key-{h32} {h32}-us12
PMAK-{h24}-{h34} sq0atp-{w22} dckr_pat_{w27} ATATT3{w180}={U8}
AAAAAAAAAAAAAAAAAAAAA{a30}%2F{a40}%3D{a20}
""".split()  # noqa: SIM905
STAYS = """
2.6.32.27 on the server
firefox 52.9.1.2, 1.5.0.7, v52.9.1.2, skype_4.3.0.37-1_i386.deb, 1.2.3.4.5
192.168.1.1 10.0.0.7 172.16.4.2 127.0.0.1 0.0.0.0 255.255.255.0 169.254.1.1 224.0.0.1
::1 fe80::1c2:3ff:fe4d:5e6f fd00:2345::1 00:1a:2b:3c:4d:5e 12:30:45 a::b 2010:10:10
root@host:~# root@web.example.org:~# [root@web.example.org ~]# git@example.org:a/b.git
ssh -p 22 ann@example.org, ssh://git@example.org, getty@tty1.service, icon@2x.png, look at gmail.com
bug 1288903, bug #4155550132, 8086:4229, 0000:04:00.0, 4155550132, issue 123456, version 20170601
2016-06-08 12:30:45 +0000, 1024 768 1280 1024, 1.2.10+20070601-1, 111-5014070-4118645
task-sk-learn, sk-learn-is-a-library-for-python, hf_hub_download_with_retries
npm_config_registry_url
https://example.org/@x?a=b:c@d sha256 {h64} commit {h40} {h8}-{h4}-{h4}-{h4}-{h12}
integrity sha512-{a86}== call_{a24} https://docs.example.org/d/{a44}/edit
apt-key adv --recv-keys 40976EAF437D05B5, the key is 3B4FE6ACC0B21F32, key = os.environ["API_KEY"]
api_key="YOUR_API_KEY_HERE" token = tokenizer.encode(text) Bearer authentication
key: CustomerAddress2
decode SGVsbG8gV29ybGQsIHRoaXMgaXMgYSB0ZXN0IDEyMw== for me
4111111111111112, 0.4111111111111111, 925091739513237504, 1500000000000, 123-45-67890, 000-12-3456
a 500 GB Hard Drive, 2 hard drives, a 3 way call, 10 miles down the road
5 minutes to Oxford Street, i5 8GB
On August 10, 1519, Sevilla fell, Radeon 7, 16384 Megabytes, see Table 3, 12000 People came
ORDER BY 1, in order to get 10000, my order from 2017, order 10/31/17, order of 12345
account is 100% free
the order of 123456789 digits, Top 10 Wall Street firms, what is my password
write it as text, such as 2024-03-05T09:30:00Z
case 404: the package libxml2-2.9, ticket is $1200, booking on 28th, order is 24hrs late
flight DL4047
my password is wrong, the password is incorrect.
Your username is case sensitive and the login is broken
password = getpass() password: str, password=password, password: $DB_PASS
password: <password>, user: root
[sudo] password for root: passwd: Authentication token manipulation error, the password is expired.
"""


def lines_of(*blocks):
    return [line for block in blocks for line in block.strip().splitlines()]


@pytest.mark.parametrize(
    "line", lines_of(EMAILS_AND_IPS, PHONES, CARDS, ADDRESSES, ACCOUNTS, SECRETS)
)
def test_a_value_becomes_its_placeholder(line):
    check(invented(line))


@pytest.mark.parametrize("line", lines_of(STAYS))
def test_technical_content_stays(line):
    check(invented(line))


def test_phones_need_no_other_kind():
    check(lines_of(PHONES), mask="phones")


def test_a_vendors_key_goes_whole():
    keys = [[f"use {invented(shape, seed)}, ok"] for shape in KEYS for seed in range(10)]
    batch = Masker(Settings(mask="secrets"))(batch_of(*keys), Report())
    assert set(batch.values("text")) == {"use <secret>, ok"}


def test_a_private_key_goes_with_or_without_its_last_line():
    check(f"key «secret:{BEGIN}\nProc-Type: 4\n{KEY_LINE}\nab==\n{END}» ok")
    check(f"«secret:{BEGIN} {KEY_LINE}» and so on")
    check(f"«secret:{BEGIN.lower()}\\n{KEY_LINE}\\n{END.lower()}»")
    check(f"«secret:{KEY_LINE}»")


@pytest.mark.parametrize(
    "text",
    [
        "the ip is \x0304«ip:84.17.52.9»\x03 today",
        "the ip is \x03«ip:84.17.52.9», \x1b[1m«ip:84.17.\x1b[0m52.10»",
        "«email:ann\u200b@exam\xadple.org» «email:jose\u0301@example.org»",
        "«email:bo&#64;example.org»",
        "«phone:415\u2011555\u20110132», «phone:\uff0b44\xa020\xa07946\xa00958»",
        "\u202a«phone:+1 415 555 0133»\u202c",
        r'it said "a\n«ip:84.17.52.9»\n«email:ann\u0040example.org»"',
        r'it said "a\t«phone:415-555-0132»\\n«card:4111111111111111»"',
        invented("«secret:ghp_{a10}\u2060{a26}» «email:ann\\_lee@example.org»"),
    ],
)
def test_no_disguise_hides_a_value(text):
    check(text)


@pytest.mark.parametrize(
    "dialogue",
    [
        ["Could you DM your order number?", "hang on", "ok", "7734410 hits"],
        [
            "What is your booking reference?",
            "Sure, it's «account:HXQZTB», for 2 adults on 12/05/2017",
        ],
        ["What's your gamertag?", "«account:zorblat»", "Thanks, «account:Zorblat» is unlocked"],
        ["What is your username?", "no idea"],
        ["what is your password?", "«account:correcthorse»"],
        ["What's the best number to reach you?", "try «phone:30 901820» after 5"],
        ["Your username and password, please?", "«account:odile77» / «account:hunter22»"],
        ["Please confirm your address.", "«address:12 the maltings, ely»"],
        ["And the last 4 digits of your card?", "«card:4242»"],
        ["May I have your name?", "it's «name:zorbla quix»"],
        ["Which bug number is it?", "1288903"],
    ],
)
def test_a_question_says_what_its_answer_is(dialogue):
    check(dialogue)


def test_a_long_run_that_almost_matches_is_passed_in_linear_time():
    """With a quadratic pattern this would take minutes."""
    units = ["a", "1", "1.", "1 ", "a.", "a@", "@", "fe80:", "://", "eyJa_", "!", "( "]
    units += ["\\", "key", "order ", "1 A ", "`", "<a", "your ", "'"]
    texts = [f"x{unit * (20_000 // len(unit))} PRIVATE KEY \\n password 9 St" for unit in units]
    assert all(text.endswith("password 9 St") for text in texts_of(*texts))
