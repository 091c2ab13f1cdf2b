%% Stands in for epmd where a node's address is known, as for a tunnel or from its process.
-module(beamline_epmd).
-export([start_link/0, address_please/3, port_please/2, port_please/3, names/1]).

-spec start_link() -> ignore.
start_link() -> ignore.

-spec address_please(string(), string(), inet:address_family()) ->
    {ok, inet:ip_address()}
    | {ok, inet:ip_address(), inet:port_number(), pos_integer()}
    | {error, term()}.
address_please(Name, Host, Family) ->
    case persistent_term:get({?MODULE, list_to_atom(Name ++ "@" ++ Host)}, epmd) of
        epmd ->
            inet:getaddr(Host, Family);
        {Address, Port} ->
            case inet:getaddr(Address, Family) of
                {ok, Ip} -> {ok, Ip, Port, 6};
                Error -> Error
            end
    end.

-spec port_please(string(), inet:ip_address()) -> term().
port_please(Name, Ip) -> port_please(Name, Ip, infinity).

%% A cluster with no epmd has all its nodes on one port.
-spec port_please(string(), inet:ip_address(), timeout()) -> term().
port_please(Name, Ip, Timeout) ->
    case init:get_argument(erl_epmd_port) of
        {ok, [[Port] | _]} -> {port, list_to_integer(Port), 6};
        _ -> erl_epmd:port_please(Name, Ip, Timeout)
    end.

-spec names(term()) -> {error, address}.
names(_) -> {error, address}.
