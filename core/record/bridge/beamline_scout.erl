%% Finds the VM at the far end of --via, and reads from /proc how to connect to it. Some of that
%% has to be on a VM's command line, so a first helper prints it for the shell, which then starts
%% the bridge. The cookie is read by the bridge itself.
-module(beamline_scout).
-export([print_flags/1, complete/1]).

-record(vm, {
    pid :: string(),
    words :: [string()],
    environment :: #{string() => string()},
    listening :: [{inet:ip_address(), inet:port_number()}]
}).

-define(COPIED_FLAGS, [
    "-proto_dist", "-ssl_dist_optfile", "-ssl_dist_opt", "-epmd_port", "-erl_epmd_port"
]).
-define(COPIED_VARIABLES, ["ERL_EPMD_PORT", "ERL_INETRC"]).
-define(EPMD_PORT, "4369").
-define(WAIT_MS, 3000).
-define(LISTEN_STATE, "0A").

%% The shell gives the ids of the VMs that could be meant.
-spec print_flags(map()) -> no_return().
print_flags(#{nodes := Named}) ->
    try choose([read(Pid) || Pid <- init:get_plain_arguments()], Named) of
        #vm{pid = Pid, words = Words, environment = Environment} ->
            Flags = [[Flag | Values] || Flag <- ?COPIED_FLAGS, Values <- values(Flag, Words)],
            Exports = [
                ["export ", Name, "=", quote(Value), "\n"]
             || {Name, Value} <- maps:to_list(maps:with(?COPIED_VARIABLES, Environment))
            ],
            Arguments = [[" ", quote(Word)] || Word <- ["-beamline_vm", Pid | lists:append(Flags)]],
            ok = file:write(standard_io, [
                Exports, "cd /proc/", Pid, "/cwd\nset -- \"$@\"", Arguments, "\n"
            ]),
            halt(0)
    catch
        throw:{refuse, Cause} ->
            ok = file:write(
                standard_error, unicode:characters_to_binary(["beamline: ", Cause, "\n"])
            ),
            halt(1)
    end.

-spec quote(string()) -> iodata().
quote(Word) -> ["'", string:replace(Word, "'", "'\\''", all), "'"].

%% Of several, it is the one that is named, or else the only one with distribution.
-spec choose([#vm{}], list()) -> #vm{}.
choose(Vms, Named) ->
    Nodes = [{Vm, Name} || Vm <- Vms, {Name, _} <- find_distribution(Vm)],
    Short = fun(Name) -> hd(string:split(Name, "@")) end,
    Wanted = [
        Vm
     || {Node, _} <- Named, {Vm, Name} <- Nodes, Short(Name) =:= Short(atom_to_list(Node))
    ],
    case {Vms, Nodes, Wanted} of
        {_, _, [Vm | _]} ->
            Vm;
        {_, [{Vm, _}], _} ->
            Vm;
        {[#vm{pid = Pid}], [], _} ->
            beamline_reach:refuse(
                "The VM with pid ~s has no distribution. "
                "Start it with -sname or -name, or record it as a command.",
                [Pid]
            );
        {_, [], _} ->
            beamline_reach:refuse(
                "None of the ~b VMs has distribution. Start one with -sname or -name.", [
                    length(Vms)
                ]
            );
        _ ->
            Choices = lists:join(", ", [[Pid, " (", Name, ")"] || {#vm{pid = Pid}, Name} <- Nodes]),
            beamline_reach:refuse("There are ~b nodes; choose one with --pid: ~ts.", [
                length(Nodes), Choices
            ])
    end.

%% In the bridge. It adds the VM's cookie, and the VM itself if no node is named.
-spec complete(map()) -> map().
complete(#{nodes := Named} = Targets) ->
    case init:get_argument(beamline_vm) of
        {ok, [[Pid]]} ->
            Vm = read(Pid),
            Own = [{list_to_atom(Name), Address} || {Name, Address} <- find_distribution(Vm)],
            lists:foreach(
                fun({Node, Address}) -> persistent_term:put({beamline_epmd, Node}, Address) end, Own
            ),
            Nodes = Named ++ [Node || Named =:= [], Node <- Own],
            add_cookie(Vm, Targets#{nodes := Nodes});
        _ ->
            Targets
    end.

-spec add_cookie(#vm{}, map()) -> map().
add_cookie(_, #{cookie := _} = Targets) ->
    Targets;
add_cookie(#vm{pid = Pid, words = Words, environment = Environment}, Targets) ->
    Files = [
        filename:join(Folder, ".erlang.cookie")
     || [Home | _] <- values("-home", Words),
        Folder <- [Home, maps:get("XDG_CONFIG_HOME", Environment, Home ++ "/.config") ++ "/erlang"]
    ],
    Cookies =
        [{list_to_binary(Cookie), "its command line"} || [Cookie] <- values("-setcookie", Words)] ++
            [{string:trim(Text), File} || File <- Files, {ok, Text} <- [file:read_file(File)]],
    case Cookies of
        [{Cookie, Source} | _] ->
            Targets#{cookie => Cookie, cookie_source => Source};
        [] ->
            beamline_reach:refuse(
                "The cookie of the VM with pid ~s was not found. Give it in --cookie-file.", [Pid]
            )
    end.

-spec read(string()) -> #vm{}.
read(Pid) ->
    Variables = [string:split(Entry, "=") || Entry <- read_parts(Pid, "environ", <<0>>)],
    Descriptors = filelib:wildcard("/proc/" ++ Pid ++ "/fd/*"),
    Links = [Link || Descriptor <- Descriptors, {ok, Link} <- [file:read_link(Descriptor)]],
    Sockets = maps:from_keys(Links, true),
    #vm{
        pid = Pid,
        words = read_parts(Pid, "cmdline", <<0>>),
        environment = maps:from_list([{Name, Value} || [Name, Value] <- Variables]),
        listening = [
            parse_address(Address)
         || Table <- ["net/tcp", "net/tcp6"],
            [_, Address, _, _, _, _, _, _, _, Inode | _] <- read_listeners(Pid, Table),
            is_map_key("socket:[" ++ Inode ++ "]", Sockets)
        ]
    }.

-spec read_parts(string(), string(), binary()) -> [string()].
read_parts(Pid, File, Separator) ->
    case file:read_file(["/proc/", Pid, "/", File]) of
        {ok, Text} ->
            [binary_to_list(Part) || Part <- binary:split(Text, Separator, [global, trim])];
        {error, _} ->
            []
    end.

%% The kernel lists them first, and a busy node's other sockets can take many megabytes.
-spec read_listeners(string(), string()) -> [[string()]].
read_listeners(Pid, Table) ->
    case file:open(["/proc/", Pid, "/", Table], [raw, read_ahead]) of
        {ok, File} ->
            _Headings = file:read_line(File),
            read_listeners(File);
        {error, _} ->
            []
    end.

-spec read_listeners(file:io_device()) -> [[string()]].
read_listeners(File) ->
    Fields =
        case file:read_line(File) of
            {ok, Line} -> string:lexemes(Line, " ");
            _ -> []
        end,
    case Fields of
        [_, _, _, ?LISTEN_STATE | _] -> [Fields | read_listeners(File)];
        _ -> []
    end.

%% The kernel writes an address as words of 32 bits. One that listens everywhere is met on loopback.
-spec parse_address(string()) -> {inet:ip_address(), inet:port_number()}.
parse_address(Text) ->
    [Host, Port] = string:split(Text, ":"),
    Bytes = <<<<Word:32/native>> || <<Word:32>> <= binary:decode_hex(list_to_binary(Host))>>,
    Ip =
        case Bytes of
            <<0:32>> -> {127, 0, 0, 1};
            <<0:128>> -> {0, 0, 0, 0, 0, 0, 0, 1};
            <<_:32>> -> list_to_tuple(binary_to_list(Bytes));
            _ -> list_to_tuple([Part || <<Part:16>> <= Bytes])
        end,
    {Ip, list_to_integer(Port, 16)}.

%% What follows each use of a flag.
-spec values(string(), [string()]) -> [[string()]].
values(Flag, Words) ->
    case lists:dropwhile(fun(Word) -> Word =/= Flag andalso Word =/= "-extra" end, Words) of
        [Flag | Rest] ->
            {Own, Others} = lists:splitwith(fun(Word) -> not lists:prefix("-", Word) end, Rest),
            [Own | values(Flag, Others)];
        _ ->
            []
    end.

%% Its name and its address, or nothing. A node may have started distribution by itself, so epmd is
%% asked too. No other port of the program is touched.
-spec find_distribution(#vm{}) -> [{string(), {string(), inet:port_number()}}].
find_distribution(#vm{words = Words, listening = Listening} = Vm) ->
    Given = [Name || Flag <- ["-name", "-sname"], [Name] <- values(Flag, Words)],
    Fixed =
        [Port || [Port] <- values("-erl_epmd_port", Words)] ++
            [
                Port
             || [Key, Port | _] <- values("-kernel", Words),
                lists:member(Key, ["erl_epmd_node_listen_port", "inet_dist_listen_min"])
            ],
    Candidates = ask_epmd(Vm) ++ [{Name, Port} || Name <- Given, Port <- Fixed],
    lists:sublist(
        [
            {hd(Given ++ [Name]), {inet:ntoa(Ip), Port}}
         || {Name, Text} <- Candidates, {Ip, Port} <- Listening, integer_to_list(Port) =:= Text
        ],
        1
    ).

-spec ask_epmd(#vm{}) -> [{Name :: string(), Port :: string()}].
ask_epmd(#vm{listening = []}) ->
    [];
ask_epmd(#vm{words = Words, environment = Environment}) ->
    [[Port] | _] =
        values("-epmd_port", Words) ++ [[maps:get("ERL_EPMD_PORT", Environment, ?EPMD_PORT)]],
    case gen_tcp:connect({127, 0, 0, 1}, list_to_integer(Port), [{active, false}], ?WAIT_MS) of
        {ok, Socket} ->
            _ = gen_tcp:send(Socket, <<1:16, $n>>),
            Lines = string:lexemes(lists:nthtail(4, receive_all(Socket) ++ "    "), "\n"),
            [
                {Name, Own}
             || Line <- Lines, ["name", Name, "at", "port", Own] <- [string:lexemes(Line, " ")]
            ];
        {error, _} ->
            []
    end.

-spec receive_all(gen_tcp:socket()) -> [byte()].
receive_all(Socket) ->
    case gen_tcp:recv(Socket, 0, ?WAIT_MS) of
        {ok, Bytes} when is_list(Bytes) -> Bytes ++ receive_all(Socket);
        _ -> []
    end.
